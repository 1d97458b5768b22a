package interp

import (
	"hash/fnv"
	"io"
	"slices"
	"unicode/utf8"
)

// predefined returns what a name means before a plan assigns to it, or a missing value.
func predefined(name string) (Value, bool) {
	if r, fn := builtinFunction(name); fn != nil {
		return Value{ref: &builtin{name: name, reach: r, fn: fn}}, true
	}
	if _, ok := exceptionParent(name); ok {
		return Value{ref: &Type{kind: exceptionKind, name: name}}, true
	}
	switch name {
	case "__name__":
		return Str("__main__"), true
	case "UTC":
		return Value{ref: &utc}, true
	case "List", "Sequence":
		return basic(listKind), true
	case "Dict":
		return basic(dictKind), true
	case "Set":
		return basic(setKind), true
	case "Tuple":
		return basic(tupleKind), true
	case "object":
		return basic(anyKind), true
	case "function", "module", "slice", "NoneType":
	default:
		for i := range basics {
			if basics[i].name == name {
				return basic(typeKind(i)), true
			}
		}
	}
	return Value{ref: absent{}}, false
}

func builtinFunction(name string) (reach, function) {
	switch name {
	case "len":
		return surface, func(m *machine, a args) Value { return m.length(a.one(m)) }
	case "isinstance":
		return surface, func(m *machine, a args) Value {
			v := a.bind(m, 2, "value", "type")
			m.inspect(v[1])
			return Bool(m.isInstance(v[0], v[1]))
		}
	case "enumerate":
		return surface, enumerate
	case "zip":
		return surface, zip
	case "reversed":
		return surface, func(m *machine, a args) Value { return m.newList(m.reversed(a.one(m))) }
	case "iter":
		return surface, toList
	case "next":
		return surface, next
	case "getattr":
		return surface, getattr
	}
	return whole, wholeFunction(name)
}

func wholeFunction(name string) function {
	switch name {
	case "print":
		return printValues
	case "repr", "ascii":
		return func(m *machine, a args) Value { return m.convert(a.one(m), a.name[:1]) }
	case "format":
		return func(m *machine, a args) Value {
			v := a.bind(m, 1, "value", "format_spec")
			return Str(m.format(v[0], m.text(v[1].or(Str("")))))
		}
	case "any", "all":
		return func(m *machine, a args) Value {
			wanted := a.name == "any"
			return Bool(slices.ContainsFunc(m.items(a.one(m)), func(v Value) bool { return v.truth() == wanted }) == wanted)
		}
	case "sorted":
		return func(m *machine, a args) Value {
			v := a.bind(m, 1, "iterable", "key", "reverse")
			return m.newList(m.sorted(m.items(v[0]), v[1], v[2]))
		}
	case "min", "max":
		return extreme
	case "map":
		return mapItems
	case "filter":
		return filterItems
	case "hasattr":
		return func(m *machine, a args) Value {
			v := a.bind(m, 2, "value", "name")
			_, ok := attribute(v[0], m.text(v[1]))
			return Bool(ok || methodOf(v[0], m.text(v[1])).fn != nil)
		}
	case "dir":
		return func(m *machine, a args) Value {
			return m.newList(m.sorted(m.items(m.texts(typeOf(a.one(m)).names())), Value{}, Value{}))
		}
	case "hash":
		return hashValue
	case "ord", "chr":
		return character
	case "Field", "field":
		return newField
	case "dataclass":
		return dataclass
	}
	return numberFunction(name)
}

// constructor returns what calling the type does. The type is the receiver.
func (t *Type) constructor() builtin {
	b := builtin{name: t.name}
	switch t.kind {
	case boolKind:
		b.reach, b.fn = surface, func(m *machine, a args) Value { return Bool(a.bind(m, 0, "value")[0].or(Value{}).truth()) }
	case typeTypeKind:
		b.reach, b.fn = surface, func(m *machine, a args) Value { return Value{ref: typeOf(a.one(m))} }
	case listKind, tupleKind:
		b.reach, b.fn = surface, toList
	case setKind:
		b.fn = func(m *machine, a args) Value { return m.setOf(m.items(toList(m, a))) }
	case dictKind:
		b.reach, b.fn = stores, func(m *machine, a args) Value { d := m.newDict(); d.update(m, a); return Value{ref: d} }
	case strKind:
		b.fn = toStr
	case intKind:
		b.fn = toInt
	case floatKind:
		b.fn = toFloat
	case rangeKind:
		b.fn = toRange
	case recordKind:
		b.fn = construct
	case enumKind, emailKind:
		b.fn = func(m *machine, a args) Value { return m.validate(a.one(m), a.class(), a.name) }
	case exceptionKind:
		b.fn = newException
	case fieldKind:
		b.fn = newField
	case datetimeKind, dateKind, timeKind:
		b.fn = newMoment
	case deltaKind:
		b.fn = newDelta
	case zoneKind:
		b.fn = newZone
	default:
		b.fn = func(m *machine, a args) Value {
			m.misuse("TypeError", "%s cannot be called; use it in an annotation", a.name)
			return Value{}
		}
	}
	return b
}

func newException(m *machine, a args) Value {
	a.options(m)
	e := &exception{kind: a.name}
	switch {
	case len(a.pos) > 1:
		e.message = m.repr(m.newTuple(a.pos...))
	case len(a.pos) == 1 && a.name == "KeyError":
		e.message = m.repr(a.pos[0])
	case len(a.pos) == 1:
		e.message = m.str(a.pos[0])
	}
	return Value{ref: e}
}

func (m *machine) length(v Value) Value {
	switch x := v.plain().ref.(type) {
	case *string:
		return Int(v.plain().n)
	case *list:
		return count(len(x.items))
	case *dict:
		return count(x.size)
	case *span:
		return Int(x.size)
	case *Type:
		return count(len(m.items(v)))
	}
	m.misuse("TypeError", "object of type '%s' has no len()", v.typeName())
	return Value{}
}

func toStr(m *machine, a args) Value {
	if v := a.bind(m, 0, "object")[0]; !v.missing() {
		return m.convert(v, "s")
	}
	return Str("")
}

func toList(m *machine, a args) Value {
	var items []Value
	if v := a.bind(m, 0, "iterable")[0]; !v.missing() {
		items = m.clone(m.items(v))
	}
	return m.newSequence(items, a.name == "tuple")
}

func toRange(m *machine, a args) Value {
	v := a.bind(m, 1, "start", "stop", "step")
	if v[1].missing() {
		return m.newSpan(0, int64(m.integer(v[0])), 1)
	}
	return m.newSpan(int64(m.integer(v[0])), int64(m.integer(v[1])), int64(m.integer(v[2].or(Int(1)))))
}

func printValues(m *machine, a args) Value {
	v := a.options(m, "sep", "end", "flush")
	sep, end := " ", "\n"
	if v[0].given() {
		sep = m.text(v[0])
	}
	if v[1].given() {
		end = m.text(v[1])
	}
	var line []byte
	for i, item := range a.pos {
		if i > 0 {
			line = m.appendText(line, sep)
		}
		line = m.appendText(line, m.str(item))
	}
	if line = m.appendText(line, end); m.printed.Len()+len(line) > maxPrinted {
		m.exceed("the plans printed more than %d MiB; print a summary", maxPrinted>>20)
	}
	m.printed.Write(line)
	m.printedLabel = m.join(m.printedLabel, m.join(m.read, m.pc))
	if m.output != nil {
		if _, err := m.output.Write(line); err != nil {
			panic(fatal{err})
		}
	}
	return Value{}
}

func enumerate(m *machine, a args) Value {
	v := a.bind(m, 1, "iterable", "start")
	items, start := m.items(v[0]), v[1].or(Int(0))
	first := int64(m.integer(start))
	m.alloc(len(items), 2*valueSize)
	cells := make([]Value, 2*len(items))
	for i, item := range items {
		cells[2*i], cells[2*i+1] = Int(first+int64(i)), item
		if cells[2*i].n < first {
			cells[2*i] = m.intArithmetic(add, Int(first), count(i))
		}
	}
	return Value{ref: m.rows(cells, 2)}
}

func zip(m *machine, a args) Value {
	strict := a.options(m, "strict")[0].or(Value{}).truth()
	return Value{ref: m.rows(m.zip(a.pos, strict), len(a.pos))}
}

// zip returns the first item of each iterable, then the second of each, and so on.
func (m *machine) zip(iterables []Value, strict bool) []Value {
	columns, n := make([][]Value, len(iterables)), 0
	for i, v := range iterables {
		if columns[i] = m.items(v); i > 0 && strict && len(columns[i]) != n {
			m.fail("ValueError", "zip() arguments have different lengths")
		}
		if i == 0 || len(columns[i]) < n {
			n = len(columns[i])
		}
	}
	m.alloc(n, len(columns)*valueSize)
	cells := make([]Value, 0, n*len(columns))
	for i := range n {
		for _, column := range columns {
			cells = append(cells, column[i])
		}
	}
	return cells
}

func next(m *machine, a args) Value {
	v := a.bind(m, 1, "iterator", "default")
	if items := m.items(v[0]); len(items) > 0 {
		return items[0]
	}
	if v[1].missing() {
		m.misuse("StopIteration", "there is no such item; give next() a default")
	}
	return v[1]
}

func extreme(m *machine, a args) Value {
	v, items, op := a.options(m, "key", "default"), a.pos, less
	if len(items) == 1 {
		items = m.items(items[0])
	}
	if len(items) == 0 {
		if v[1].missing() {
			m.misuse("ValueError", "%s() iterable argument is empty", a.name)
		}
		return v[1]
	}
	if a.name == "max" {
		op = greater
	}
	keys, best := m.sortKeys(items, v[0]), 0
	for i := 1; i < len(keys); i++ {
		if m.compare(op, keys[i], keys[best]) {
			best = i
		}
	}
	return items[best]
}

func mapItems(m *machine, a args) Value {
	if a.options(m); len(a.pos) < 2 {
		m.misuse("TypeError", "map() needs a function and an iterable")
	}
	m.mayPrint(m.read)
	out := m.newShortList()
	for row := range slices.Chunk(m.zip(a.pos[1:], false), len(a.pos)-1) {
		out.push(m, m.callback(a.pos[0], row...))
	}
	return Value{ref: out}
}

func filterItems(m *machine, a args) Value {
	v := a.bind(m, 2, "function", "iterable")
	items, out := m.items(v[1]), m.newList(nil)
	for i, verdict := range m.sortKeys(items, v[0]) {
		if verdict.truth() {
			out.ref.(*list).push(m, items[i])
		}
	}
	return out
}

// hashValue is the same in every run. As in Python, only an int's hash is specified.
func hashValue(m *machine, a args) Value {
	v := a.one(m)
	if key := m.hash(v); key.ref == (small{}) {
		if n := key.n % (1<<61 - 1); n != -1 {
			return Int(n)
		}
		return Int(-2)
	}
	h := fnv.New64a()
	_, _ = io.WriteString(h, m.repr(v))
	return Int(int64(h.Sum64()))
}

func character(m *machine, a args) Value {
	if a.name == "chr" {
		code := m.integer(a.one(m))
		if code != int(rune(code)) || !utf8.ValidRune(rune(code)) {
			m.fail("ValueError", "chr() arg is not a character")
		}
		return Str(string(rune(code)))
	}
	text := m.text(a.one(m))
	r, size := utf8.DecodeRuneInString(text)
	if size == 0 || size != len(text) {
		m.misuse("TypeError", "ord() expected one character")
	}
	return Int(int64(r))
}
