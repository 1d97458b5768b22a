package pack

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// decode reads a pack. Its errors give the file and line.
func decode(f file) (*contents, error) {
	if f.err != nil {
		return nil, f.err
	}
	var pack contents
	err := toml.NewDecoder(strings.NewReader(f.text)).DisallowUnknownFields().Decode(&pack)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var errs []error
		for _, each := range unknown.Errors {
			line, _ := each.Position()
			errs = append(errs, fmt.Errorf("%s:%d: unknown key %q; see docs/packs.md", f.path, line, strings.Join(each.Key(), ".")))
		}
		return nil, errors.Join(errs...)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return nil, fmt.Errorf("%s:%d: %s", f.path, line, plainly(bad))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	for k, all := range map[kind][]*program{programs: pack.Programs, servers: pack.Servers, sites: pack.Sites} {
		for _, p := range all {
			p.kind = k
		}
	}
	return &pack, nil
}

// plainly words a decoding error without the names of Go types.
func plainly(err *toml.DecodeError) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if !strings.Contains(message, "cannot decode") {
		return message
	}
	for _, want := range [...][2]string{{"[]string", "a list of strings"}, {"bool", "true or false"}, {"int", "a number"}} {
		if strings.HasSuffix(message, " "+want[0]) {
			return "this value must be " + want[1]
		}
	}
	if strings.HasSuffix(message, " string") || strings.HasSuffix(message, "Category") {
		return "this value must be one quoted string"
	}
	return message
}

// A place is a table in a pack's text.
type place struct {
	file
	// line is the index of the table's header among lines.
	line  int
	lines []string
}

// next returns the next table with the given header, such as "[[program]]".
func (p place) next(header string) place {
	for i := p.line + 1; i < len(p.lines); i++ {
		if strings.HasPrefix(strings.ReplaceAll(strings.TrimSpace(p.lines[i]), " ", ""), header) {
			p.line = i
			break
		}
	}
	return p
}

// of returns "file:line" for a key of the table, or for the table itself.
func (p place) of(key string) string { return p.within(key, 0) }

func start(f file) place { return place{file: f, line: -1, lines: strings.Split(f.text, "\n")} }

// within is of for a line of a key's text, where that starts on the line after the key.
func (p place) within(key string, offset int) string {
	for i := p.line + 1; i < len(p.lines); i++ {
		line := strings.TrimSpace(p.lines[i])
		if strings.HasPrefix(line, "[[") {
			break
		}
		if name, value, ok := strings.Cut(line, "="); ok && strings.TrimSpace(name) == key {
			if len(strings.TrimSpace(value)) > len(`"""`) {
				offset = 0
			}
			return fmt.Sprintf("%s:%d", p.path, i+1+offset)
		}
	}
	return fmt.Sprintf("%s:%d", p.path, max(p.line+1, 1))
}

// places returns the table of each section.
func places(f file, sections []*program) []place {
	found, last := make([]place, len(sections)), map[kind]place{}
	for i, p := range sections {
		at, seen := last[p.kind]
		if !seen {
			at = start(f)
		}
		found[i] = at.next(p.kind.header())
		last[p.kind] = found[i]
	}
	return found
}
