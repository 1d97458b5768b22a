package pack

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:generate go run ./genindex

//go:embed builtin
var builtinFiles embed.FS

// index has a line for each built-in file: its path, a colon, then its names, each between spaces.
// Names that end in a star are repeated after a tab, so that they are found without a full scan.
//
//go:embed index.txt
var index string

const programHeader = "[[program]]"

// maxExtends stops programs that extend each other.
const maxExtends = 4

// loadBuiltin decodes the one section that describes a program. It returns nil if there is none.
func (l *Library) loadBuiltin(name string, depth int) (*program, error) {
	path, listed := lookUp(name)
	if path == "" {
		return nil, nil
	}
	if p, ok := l.builtin.Load(listed); ok {
		return p.(*program), nil
	}
	text, err := builtinFiles.ReadFile("builtin/" + path)
	if err != nil {
		return nil, err
	}
	programs, err := decode(file{path: path, text: section(string(text), listed)})
	if err != nil {
		return nil, err
	}
	if len(programs) != 1 || depth > maxExtends {
		return nil, fmt.Errorf("%s: %s is missing or extends itself; run go generate", path, name)
	}
	if err := l.complete(programs[0], nil, depth); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l.builtin.Store(listed, programs[0])
	return programs[0], nil
}

// complete makes a decoded program ready for use. It may extend an earlier one of its file, or a built-in one.
func (l *Library) complete(p *program, earlier []*program, depth int) error {
	if p.Extends != "" {
		base, err := l.base(p.Extends, earlier, depth)
		if err != nil {
			return err
		}
		if base == nil {
			return fmt.Errorf("extends %q, which no pack describes", p.Extends)
		}
		p.inherit(base)
	}
	p.finish()
	return nil
}

func (l *Library) base(name string, earlier []*program, depth int) (*program, error) {
	for _, p := range earlier {
		if covers(p.Names, name) {
			return p, nil
		}
	}
	return l.loadBuiltin(name, depth+1)
}

// lookUp returns the file that describes a program, and the name or pattern under which it is listed.
func lookUp(name string) (path, listed string) {
	if name == "" || strings.ContainsAny(name, " \t\n") {
		return "", ""
	}
	at := strings.Index(index, " "+name+" ")
	listed = name
	for from := 0; at < 0; {
		tab := strings.IndexByte(index[from:], '\t')
		if tab < 0 {
			return "", ""
		}
		from += tab + 1
		listed = index[from : from+strings.IndexByte(index[from:], '*')+1]
		if covers(listed, name) {
			at = from
		}
	}
	path, _, _ = strings.Cut(index[strings.LastIndexByte(index[:at], '\n')+1:], ":")
	return path, listed
}

// section returns the [[program]] that lists a name.
func section(text, listed string) string {
	for part := range strings.SplitSeq("\n"+text, "\n"+programHeader) {
		for _, names := range nameValues(part) {
			for each := range strings.FieldsSeq(names) {
				if each == listed {
					return programHeader + part
				}
			}
		}
	}
	return ""
}

// nameValues returns the value of each "names" key, without decoding. It is lenient, so that it
// also serves for a broken file.
func nameValues(text string) []string {
	var values []string
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if line = strings.TrimLeft(line, " \t"); strings.HasPrefix(line, "name") {
			key, value, _ := strings.Cut(line, "=")
			if key = strings.TrimSpace(key); key == "names" || key == "name" {
				values = append(values, unquoted(strings.TrimSpace(value), rest))
			}
		}
		text = rest
	}
	return values
}

// unquoted returns the words of a string or an array that starts in value and may go on in rest.
func unquoted(value, rest string) string {
	for _, ends := range [...][2]string{{`"""`, `"""`}, {"'''", "'''"}, {"[", "]"}} {
		if inner, ok := strings.CutPrefix(value, ends[0]); ok && !strings.Contains(inner, ends[1]) {
			more, _, _ := strings.Cut(rest, ends[1])
			value += " " + more
		}
	}
	var words []string
	for line := range strings.Lines(value) {
		line, _, _ = strings.Cut(line, "#")
		words = append(words, strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\"',[]\\ \t\n", r) })...)
	}
	return strings.Join(words, " ")
}

// Index returns the index of the packs in a directory.
func Index(packs fs.FS) (string, error) {
	var out strings.Builder
	err := fs.WalkDir(packs, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(packs, path)
		names := strings.Join(nameValues(string(text)), " ")
		out.WriteString(path + ": " + names + " ")
		for name := range strings.FieldsSeq(names) {
			if strings.HasSuffix(name, "*") {
				out.WriteString("\t" + name)
			}
		}
		out.WriteString(";\n")
		return err
	})
	return out.String(), err
}
