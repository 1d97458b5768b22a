package interp

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

// text returns v, which must be a string, and charges for reading it.
func (m *machine) text(v Value) string {
	s, ok := v.plain().Text()
	if !ok {
		m.misuse("TypeError", "expected str, not %s", v.typeName())
	}
	m.scan(len(s))
	return s
}

func (m *machine) texts(parts []string) Value {
	m.alloc(len(parts), valueSize+16)
	items := make([]Value, len(parts))
	for i, part := range parts {
		items[i] = Str(part)
	}
	return m.newList(items)
}

func (m *machine) joinText(sep string, items []Value) Value {
	gaps := max(len(items)-1, 0)
	size, n := len(sep)*gaps, int64(utf8.RuneCountInString(sep)*gaps)
	for _, item := range items {
		size, n = size+len(m.text(item)), n+item.plain().n
	}
	m.alloc(size, 1)
	var out strings.Builder
	out.Grow(size)
	for i, item := range items {
		if i > 0 {
			out.WriteString(sep)
		}
		out.WriteString(item.plain().ref.(string))
	}
	return Value{ref: out.String(), n: n}
}

func strMethod(name string) function {
	switch name {
	case "lower", "upper", "casefold", "capitalize", "title", "swapcase":
		return func(m *machine, a args) Value {
			a.bind(m, 0)
			m.alloc(len(m.text(a.self)), 3)
			return Str(pytext.Recase(a.name, m.text(a.self)))
		}
	case "isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isnumeric", "isspace", "isprintable",
		"islower", "isupper", "istitle":
		return func(m *machine, a args) Value { a.bind(m, 0); return Bool(pytext.Is(a.name, m.text(a.self))) }
	case "strip", "lstrip", "rstrip":
		return strip
	case "split", "rsplit":
		return split
	case "splitlines":
		return func(m *machine, a args) Value {
			out := m.newShortList()
			pytext.Lines(m.text(a.self), a.bind(m, 0, "keepends")[0].or(Value{}).truth(), out.collect(m, a.self.plain()))
			return Value{ref: out}
		}
	case "join":
		return func(m *machine, a args) Value { return m.joinText(m.text(a.self), m.items(a.one(m))) }
	case "find", "rfind", "index", "rindex", "count":
		return search
	case "startswith", "endswith":
		return hasAffix
	case "removeprefix":
		return func(m *machine, a args) Value { return Str(strings.TrimPrefix(m.text(a.self), m.text(a.one(m)))) }
	case "removesuffix":
		return func(m *machine, a args) Value { return Str(strings.TrimSuffix(m.text(a.self), m.text(a.one(m)))) }
	case "partition", "rpartition":
		return partition
	case "replace":
		return replace
	case "ljust", "rjust", "center", "zfill":
		return pad
	case "format":
		return func(m *machine, a args) Value { return Str((&template{machine: m, args: a}).expand(m.text(a.self), 0)) }
	}
	return nil
}

// piece returns part of the string whole, whose length tells whether it is all ASCII.
func piece(whole Value, part string) Value {
	switch s := whole.ref.(string); {
	case len(part) == len(s):
		return Value{ref: whole.ref, n: whole.n}
	case len(s) == int(whole.n):
		return Value{ref: part, n: int64(len(part))}
	}
	return Str(part)
}

// collect returns a function that adds a piece of whole to l.
func (l *list) collect(m *machine, whole Value) func(string) {
	return func(part string) {
		m.step(1)
		l.push(m, piece(whole, part))
	}
}

func strip(m *machine, a args) Value {
	s, unwanted := m.text(a.self), pytext.IsSpace
	if len(a.pos)+len(a.names) > 0 && a.one(m).given() {
		chars := m.text(a.one(m))
		unwanted = func(r rune) bool { m.scan(len(chars)); return strings.ContainsRune(chars, r) }
	}
	if a.name != "rstrip" {
		s = strings.TrimLeftFunc(s, unwanted)
	}
	if a.name != "lstrip" {
		s = strings.TrimRightFunc(s, unwanted)
	}
	return piece(a.self.plain(), s)
}

func (m *machine) separator(v Value) string {
	if m.text(v) == "" {
		m.fail("ValueError", "empty separator")
	}
	return m.text(v)
}

func split(m *machine, a args) Value {
	v, sep := a.bind(m, 0, "sep", "maxsplit"), ""
	if v[0].given() {
		sep = m.separator(v[0])
	}
	out := m.newShortList()
	pytext.Split(m.text(a.self), sep, m.integer(v[1].or(Int(-1))), a.name == "rsplit", out.collect(m, a.self.plain()))
	if a.name == "rsplit" {
		slices.Reverse(out.items)
	}
	return Value{ref: out}
}

// searched binds what is sought and the optional start and end of a search.
func (a args) searched(m *machine) (sought Value, within string, from int, ok bool) {
	v, self := a.bind(m, 1, "sub", "start", "end"), a.self.plain()
	from, to := m.window(v[1], v[2], int(self.n))
	if from > to {
		return v[0], "", 0, false
	}
	if from == 0 && to == int(self.n) {
		return v[0], self.ref.(string), 0, true
	}
	return v[0], m.substring(self, from, to), from, true
}

func search(m *machine, a args) Value {
	sought, within, from, ok := a.searched(m)
	sub, i := m.text(sought), -1
	m.scan(len(within))
	switch {
	case a.name == "count":
		return count(strings.Count(within, sub) * int(Bool(ok).n))
	case ok && a.name[0] == 'r':
		i = strings.LastIndex(within, sub)
	case ok:
		i = strings.Index(within, sub)
	}
	if i >= 0 {
		return count(from + utf8.RuneCountInString(within[:i]))
	}
	if strings.HasSuffix(a.name, "index") {
		m.misuse("ValueError", "substring not found")
	}
	return Int(-1)
}

func hasAffix(m *machine, a args) Value {
	sought, within, _, ok := a.searched(m)
	has, options := strings.HasPrefix, []Value{sought}
	if a.name == "endswith" {
		has = strings.HasSuffix
	}
	if l, isList := sought.ref.(*list); isList && l.tuple {
		options = l.items
	}
	return Bool(slices.ContainsFunc(options, func(v Value) bool { return has(within, m.text(v)) && ok }))
}

func partition(m *machine, a args) Value {
	s, sep := m.text(a.self), m.separator(a.one(m))
	i, end := strings.Index(s, sep), len(s)
	if a.name == "rpartition" {
		i, end = strings.LastIndex(s, sep), 0
	}
	if i < 0 {
		i, sep = end, ""
	}
	out := m.newShortList()
	out.items = append(out.items, piece(a.self.plain(), s[:i]), piece(a.one(m).plain(), sep), piece(a.self.plain(), s[i+len(sep):]))
	out.tuple, out.era = true, nil
	return Value{ref: out}
}

func replace(m *machine, a args) Value {
	v := a.bind(m, 2, "old", "new", "count")
	s, old, with, most := m.text(a.self), m.text(v[0]), m.text(v[1]), m.integer(v[2].or(Int(-1)))
	n := strings.Count(s, old)
	if most >= 0 {
		n = min(n, most)
	}
	m.alloc(len(s)+n*len(with), 1)
	m.step(n)
	return Str(strings.Replace(s, old, with, n))
}

func pad(m *machine, a args) Value {
	v, s := a.bind(m, 1, "width", "fillchar"), m.text(a.self)
	width, fill := m.integer(v[0]), m.text(v[1].or(Str(" ")))
	if utf8.RuneCountInString(fill) != 1 {
		m.misuse("TypeError", "the fill character must be exactly one character long")
	}
	gap := max(width, int(a.self.plain().n)) - int(a.self.plain().n)
	m.alloc(gap, len(fill))
	m.alloc(len(s), 1)
	left, sign := gap, ""
	switch a.name {
	case "ljust":
		left = 0
	case "center":
		left = gap/2 + gap&width&1
	case "zfill":
		if fill = "0"; s != "" && (s[0] == '-' || s[0] == '+') {
			sign, s = s[:1], s[1:]
		}
	}
	return Str(sign + strings.Repeat(fill, left) + s + strings.Repeat(fill, gap-left))
}
