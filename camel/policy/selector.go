package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Selector picks values out of a call:
//
//	cc                                   an argument
//	attachments.file_id                  a [Path] into an argument
//	get_file_by_id(file_id).shared_with  a path into what a read-only tool returns for each such value
//	*                                    every argument
type Selector string

// Every selects all the arguments that a call gives.
const Every = "*"

// A Path leads into a record: field names with dots between them. It goes through each item of a list.
// At an object it ends in the keys, and with "=VALUE" in only those that have that value.
type Path string

type selector struct {
	text, tool, argument string
	// inner leads into the argument, and outer into what the tool returns.
	inner, outer Path
}

func (s Selector) parse() selector {
	text := string(s)
	parsed := selector{text: text}
	if tool, rest, found := strings.Cut(text, "("); found {
		var outer string
		text, outer, _ = strings.Cut(rest, ")")
		parsed.tool, parsed.outer = tool, Path(strings.TrimPrefix(outer, "."))
	}
	argument, inner, _ := strings.Cut(text, ".")
	parsed.argument, parsed.inner = argument, Path(inner)
	return parsed
}

func (s Selector) valid() bool {
	p := s.parse()
	spelt := strings.TrimSuffix(p.argument+"."+string(p.inner), ".")
	if p.tool != "" {
		spelt = strings.TrimSuffix(p.tool+"("+spelt+")."+string(p.outer), ".")
	}
	return spelt == string(s) && p.argument != "" && !strings.ContainsAny(spelt, " ,") && (p.argument != Every || spelt == Every)
}

// follow returns the values at the end of the path, and whether every record on the way had its field.
func (p Path) follow(value any) (found []any, whole bool) {
	fields, wanted, filtered := strings.Cut(string(p), "=")
	whole = true
	var walk func(value any, fields string)
	walk = func(value any, fields string) {
		switch value := value.(type) {
		case nil:
		case []any:
			for _, item := range value {
				walk(item, fields)
			}
		case map[string]any:
			if fields != "" {
				field, rest, _ := strings.Cut(fields, ".")
				member, has := value[field]
				whole = whole && has
				walk(member, rest)
				return
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if !filtered || fmt.Sprint(value[key]) == wanted {
					found = append(found, key)
				}
			}
		default:
			if whole = whole && fields == ""; fields == "" {
				found = append(found, value)
			}
		}
	}
	walk(value, fields)
	return found, whole
}

// principal spells a name as labels hold it. Mail addresses alone ignore case, and only that of ASCII.
func principal(value any) string {
	name := fmt.Sprint(value)
	if !strings.Contains(name, "@") {
		return name
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}
