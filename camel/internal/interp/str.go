package interp

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

// newStr is Str for a text whose length in characters is known. Short ones get their boxes in batches, which
// saves an allocation for each. A long one gets its own, so that no neighbour keeps it alive.
func (m *machine) newStr(s string, characters int64) Value {
	if len(s) > 256 {
		return Value{ref: new(s), n: characters}
	}
	if len(m.boxes) == cap(m.boxes) {
		m.boxes = make([]string, 0, 16)
	}
	m.boxes = append(m.boxes, s)
	return Value{ref: &m.boxes[len(m.boxes)-1], n: characters}
}

func (m *machine) strOf(s string) Value { return m.newStr(s, int64(utf8.RuneCountInString(s))) }

// text returns v, which must be a string, and charges for reading it.
func (m *machine) text(v Value) string {
	s, ok := v.Text()
	if !ok {
		if s, ok = v.plain().Text(); !ok {
			m.misuse("TypeError", "expected str, not %s", v.typeName())
		}
	}
	m.step(1 + len(s)/32)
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
		s, ok := item.Text()
		if !ok {
			s, item = m.text(item), item.plain()
		}
		size, n = size+len(s), n+item.n
	}
	m.step(len(items))
	m.alloc(size, 1)
	var out strings.Builder
	out.Grow(size)
	for i, item := range items {
		if i > 0 && sep != "" {
			out.WriteString(sep)
		}
		out.WriteString(*item.plain().ref.(*string))
	}
	return m.newStr(out.String(), n)
}

func strMethod(name string) function {
	switch name {
	case "lower", "upper", "casefold", "capitalize", "title", "swapcase":
		return func(m *machine, a args) Value {
			a.bind(m, 0)
			s := m.text(a.self)
			m.alloc(len(s), 3)
			if len(s) == int(a.self.plain().n) {
				return m.newStr(pytext.RecaseASCII(a.name, s), int64(len(s)))
			}
			return Str(pytext.Recase(a.name, s))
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
func (m *machine) piece(whole Value, part string) Value {
	switch s := *whole.ref.(*string); {
	case len(part) == len(s):
		return Value{ref: whole.ref, n: whole.n}
	case len(s) == int(whole.n):
		return m.newStr(part, int64(len(part)))
	}
	return m.strOf(part)
}

// collect returns a function that adds a piece of whole to l.
func (l *list) collect(m *machine, whole Value) func(string) {
	return func(part string) {
		m.step(1)
		l.push(m, m.piece(whole, part))
	}
}

func strip(m *machine, a args) Value {
	s, left, right := m.text(a.self), a.name[0] != 'r', a.name[0] != 'l'
	if len(a.pos)+len(a.names) == 0 || !a.one(m).given() {
		return m.piece(a.self.plain(), pytext.Strip(s, left, right))
	}
	chars := m.text(a.one(m))
	unwanted := func(r rune) bool { m.scan(len(chars)); return strings.ContainsRune(chars, r) }
	if left {
		s = strings.TrimLeftFunc(s, unwanted)
	}
	if right {
		s = strings.TrimRightFunc(s, unwanted)
	}
	return m.piece(a.self.plain(), s)
}

func (m *machine) separator(v Value) string {
	sep := m.text(v)
	if sep == "" {
		m.fail("ValueError", "empty separator")
	}
	return sep
}

func split(m *machine, a args) Value {
	v, sep := a.bind(m, 0, "sep", "maxsplit"), ""
	if v[0].given() {
		sep = m.separator(v[0])
	}
	s, most, out := m.text(a.self), m.integer(v[1].or(Int(-1))), m.newShortList()
	if sep != "" && most < 0 {
		out.reserve(m, strings.Count(s, sep)+1)
	}
	pytext.Split(s, sep, most, a.name == "rsplit", out.collect(m, a.self.plain()))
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
		return v[0], *self.ref.(*string), 0, true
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
	self, given := a.self.plain(), a.one(m).plain()
	s, sep := m.text(self), m.separator(given)
	i, end := strings.Index(s, sep), len(s)
	if a.name == "rpartition" {
		i, end = strings.LastIndex(s, sep), 0
	}
	if i < 0 {
		i, sep = end, ""
	}
	out := m.newShortList()
	out.items = append(out.items, m.piece(self, s[:i]), m.piece(given, sep), m.piece(self, s[i+len(sep):]))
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
	return m.strOf(strings.Replace(s, old, with, n))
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
