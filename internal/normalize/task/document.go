package task

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
)

// A table is an object of a JSON or TOML file. Task files allow several shapes for most
// members, so each accessor takes what fits and ignores the rest.
type table map[string]any

func (t table) table(key string) table { return asTable(t[key]) }

func (t table) text(key string) string { return asText(t[key]) }

// list returns the items of an array, or a single value as a list of one.
func (t table) list(key string) []any {
	switch value := t[key].(type) {
	case nil:
		return nil
	case []any:
		return value
	default:
		return []any{value}
	}
}

func (t table) texts(key string) []string {
	var texts []string
	for _, item := range t.list(key) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

func asTable(value any) table {
	members, _ := value.(map[string]any)
	return members
}

func asText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

func parseTOML(text string) (table, error) {
	var members map[string]any
	err := toml.Unmarshal([]byte(text), &members)
	return members, err
}

// parseJSON lets the last of two members with one name win, as JavaScript and PHP do.
func parseJSON(text string) (table, error) {
	var members map[string]any
	err := json.Unmarshal(withoutComments(text), &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return members, err
}

// withoutComments blanks the comments and trailing commas that Deno, Bun and Turborepo allow.
func withoutComments(text string) []byte {
	out := []byte(text)
	comma := -1
	for i := 0; i < len(out); i++ {
		switch out[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '/':
			i = blankComment(out, i)
			continue
		case '"':
			for i++; i < len(out) && out[i] != '"'; i++ {
				if out[i] == '\\' {
					i++
				}
			}
		case ',':
			comma = i
			continue
		case '}', ']':
			if comma >= 0 {
				out[comma] = ' '
			}
		}
		comma = -1
	}
	return out
}

// blankComment returns the index of the comment's last byte.
func blankComment(out []byte, start int) int {
	closer := "\n"
	if bytes.HasPrefix(out[start:], []byte("/*")) {
		closer = "*/"
	} else if !bytes.HasPrefix(out[start:], []byte("//")) {
		return start
	}
	end := len(out)
	if length := bytes.Index(out[start+2:], []byte(closer)); length >= 0 {
		end = start + 2 + length + len(closer)
	}
	copy(out[start:end], bytes.Repeat([]byte(" "), end-start))
	return end - 1
}
