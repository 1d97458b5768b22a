package wire

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const versionHeader = "Mcp-Protocol-Version"

// A mirror is an argument that a tool's schema wants repeated as a header.
type mirror struct {
	path   []string
	header string
}

func mirrors(schema jsontext.Value, path []string) (found []mirror) {
	// Each level reads those below it again, and no real schema nests this deep.
	const deepest = 16
	if len(path) > deepest {
		return nil
	}
	if header := Text(Get(schema, "x-mcp-header")); header != "" && len(path) > 0 {
		found = append(found, mirror{path, "Mcp-Param-" + header})
	}
	_ = Members(Get(schema, "properties"), func(name string, property jsontext.Value) {
		found = append(found, mirrors(property, append(slices.Clip(path), name))...)
	})
	return found
}

// describe sets the headers in which a stateless request repeats its body.
func describe(header http.Header, m *Message, version string, mirrored map[string][]mirror) {
	header.Set(versionHeader, version)
	header.Set("Mcp-Method", m.Method)
	name := cmp.Or(Text(Get(m.Params, "name")), Text(Get(m.Params, "uri")), Text(Get(m.Params, "taskId")))
	if name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
	if m.Method != CallTool {
		return
	}
	for _, each := range mirrored[name] {
		switch value := Get(Get(m.Params, "arguments"), each.path...); value.Kind() {
		case '"':
			header.Set(each.header, headerValue(Text(value)))
		case '0':
			header.Set(each.header, Key(value))
		case 't', 'f':
			header.Set(each.header, string(value))
		}
	}
}

// headerValue wraps text that a header could not carry as it is.
func headerValue(text string) string {
	const opening, closing = "=?base64?", "?="
	plain := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) && strings.TrimSpace(text) == text
	if plain && !strings.HasPrefix(text, opening) {
		return text
	}
	return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
}
