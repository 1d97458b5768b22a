package interp

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// validator checks and coerces values as pydantic does in its lax mode. Each
// part of a result keeps the labels of the part that it came from.
type validator struct {
	*machine
	// exact refuses a key that names no field, rather than dropping part of a
	// tool's argument.
	exact bool
}

// problem says what is wrong, in words that come only from the type.
type problem struct{ path, what string }

func (m *machine) validate(v Value, t *Type, name string) Value {
	return validator{m, true}.must(v, t, name)
}

func (c validator) must(v Value, t *Type, name string) Value {
	out, p := c.check(v, t)
	if p != nil {
		c.misuse("ValidationError", "%s%s: %s", name, p.path, p.what)
	}
	return out
}

func (c validator) check(v Value, t *Type) (Value, *problem) {
	if c.step(1); t == nil || t.kind == anyKind {
		return v, nil
	}
	defer c.nest().leave()
	var out Value
	var p *problem
	ok := false
	switch t.kind {
	case unionKind:
		return c.union(v, t)
	case listKind, tupleKind, setKind:
		if ok = is[*list](v) || is[*span](v) || v.setLike(); ok {
			out, p = c.sequence(c.items(v), t)
		}
	case dictKind:
		if ok = typeOf(v).kind == dictKind; ok {
			out, p = c.entries(v.ref.(*dict), t)
		}
	case recordKind:
		if t.includes(v) || typeOf(v) == t {
			return v, nil
		}
		if ok = typeOf(v).kind == dictKind; ok {
			out, p = c.record(v.ref.(*dict), t)
		}
	default:
		out, ok = c.scalar(v, t)
	}
	if !ok {
		p = mismatch(v, t)
	}
	out.label = c.shallow(v)
	return out, p
}

func mismatch(v Value, t *Type) *problem {
	return &problem{what: fmt.Sprintf("this %s is not a valid %s", v.typeName(), t.outline())}
}

// outline is String without literals, which a plan may have taken from data.
func (t *Type) outline() string {
	if t.kind != unionKind {
		return t.name
	}
	names := make([]string, len(t.args))
	for i, option := range t.args {
		names[i] = option.name
	}
	return strings.Join(names, " | ")
}

// union prefers an option that needs no coercion.
func (c validator) union(v Value, t *Type) (Value, *problem) {
	options := slices.Clone(t.args)
	slices.SortStableFunc(options, func(a, b *Type) int {
		exact := func(t *Type) int64 { return Bool(t.kind == typeOf(v).kind).n }
		return int(exact(b) - exact(a))
	})
	var first *problem
	for i, option := range options {
		out, p := c.check(v, option)
		if p == nil {
			if len(options) > 2 || i > 0 || options[1].kind != noneKind {
				out = c.with(out, c.deep(v)) // all of it decided which option fits
			}
			return out, nil
		}
		if i == 0 && p.path != "" {
			first = p
		}
	}
	if first == nil {
		first = mismatch(v, t)
	}
	return Value{}, first
}

func (c validator) sequence(items []Value, t *Type) (Value, *problem) {
	if !t.variadic() && len(items) != len(t.args) {
		return Value{}, &problem{what: fmt.Sprintf("expected %d items", len(t.args))}
	}
	items = c.clone(items)
	for i, item := range items {
		var p *problem
		if items[i], p = c.check(item, t.arg(i)); p != nil {
			return Value{}, &problem{"[...]" + p.path, p.what}
		}
	}
	out := c.newSequence(items, t.kind == tupleKind)
	if t.kind == setKind {
		set := c.setOf(items)
		set.header().shape = c.deep(out)
		return set, nil
	}
	return out, nil
}

func (c validator) entries(from *dict, t *Type) (Value, *problem) {
	d := c.newDict()
	for key, v := range from.all {
		key, p := c.check(key, t.arg(0))
		if p == nil {
			v, p = c.check(v, t.arg(1))
		}
		if p != nil {
			return Value{}, &problem{"[...]" + p.path, p.what}
		}
		d.put(c.machine, key, v)
	}
	return Value{ref: d}, nil
}

func (c validator) record(from *dict, t *Type) (Value, *problem) {
	fields, used := make([]Value, len(t.fields)), 0
	for i := range t.fields {
		f := &t.fields[i]
		v, ok := from.get(c.machine, Str(f.name))
		var p *problem
		switch {
		case ok && f.omit && v.IsNone():
			fields[i] = v
		case ok:
			if fields[i], p = c.check(v, f.typ); p == nil && !c.within(fields[i], f) {
				p = &problem{what: "the value is outside the limits of its Field"}
			}
		case f.fallback.missing():
			p = &problem{what: "this field is required"}
		default:
			fields[i] = c.adopt(f.fallback)
		}
		if p != nil {
			return Value{}, &problem{"." + f.name + p.path, p.what}
		}
		used += int(Bool(ok).n)
	}
	if c.exact && used < from.size {
		return Value{}, &problem{what: "a key names no field; the fields are " + t.fieldNames()}
	}
	return c.newRecord(t, fields), nil
}

func (c validator) within(v Value, f *field) bool {
	if v.IsNone() {
		return true
	}
	if text, ok := v.Text(); ok && f.pattern != nil {
		// Matching cannot be interrupted, so its worst case is paid for first.
		if c.step(len(text) * len(f.pattern.String()) * (1 + 100*strings.Count(f.pattern.String(), "{")) / 4); !f.pattern.MatchString(text) {
			return false
		}
	}
	return !slices.ContainsFunc(f.bounds, func(b limit) bool {
		if b.length {
			return !c.compare(b.op, c.length(v), b.value)
		}
		return !c.compare(b.op, v, b.value)
	})
}

func (c validator) scalar(given Value, t *Type) (Value, bool) {
	v := given
	if e, ok := v.ref.(*member); ok {
		v = e.value
	}
	text, isText := v.Text()
	c.scan(len(text))
	switch t.kind {
	case noneKind:
		return v, v.IsNone()
	case strKind:
		return v, isText
	case emailKind:
		return email(text)
	case boolKind:
		return c.boolean(v)
	case intKind, floatKind:
		return c.number(v, t.kind)
	case literalKind:
		if i := c.find(t.literals, v); i >= 0 {
			return t.literals[i], true
		}
	case enumKind:
		for _, e := range t.members {
			if c.equal(e.value, v) {
				return Value{ref: e}, true
			}
		}
	default:
		return c.coerceTime(v, t.kind)
	}
	return Value{}, false
}

func (c validator) boolean(v Value) (Value, bool) {
	if v.isNumber() {
		return Bool(v.truth()), c.equal(v, Bool(v.truth()))
	}
	text, _ := v.Text()
	switch strings.ToLower(text) {
	case "1", "on", "t", "true", "y", "yes":
		return Bool(true), true
	case "0", "off", "f", "false", "n", "no":
		return Bool(false), true
	}
	return Value{}, false
}

func (c validator) number(v Value, kind typeKind) (Value, bool) {
	if text, ok := v.Text(); ok {
		if n, ok := c.parseInt(text, 10); ok && kind == intKind {
			return n, true
		}
		if v, ok = parseFloat(text); !ok {
			return Value{}, false
		}
	}
	switch {
	case !v.isNumber():
		return Value{}, false
	case kind == floatKind:
		return Float(c.real(v)), true
	case v.isInt():
		return c.unary("+", v), true
	case v.float() != math.Trunc(v.float()) || math.IsInf(v.float(), 0):
		return Value{}, false
	}
	return c.truncate(v.float()), true
}

// email accepts one address, with or without a name before it, and lowers its domain.
func email(text string) (Value, bool) {
	text = strings.TrimSpace(text)
	if _, inner, ok := strings.Cut(text, "<"); ok && strings.HasSuffix(inner, ">") {
		text = inner[:len(inner)-1]
	}
	local, domain, _ := strings.Cut(text, "@")
	odd := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`@<>(),;:\"[]`, r) }
	ok := strings.Contains(domain, ".") && !strings.ContainsFunc(local+domain, odd) &&
		!strings.Contains("."+local+"."+domain+".", "..")
	return Str(local + "@" + strings.ToLower(domain)), ok
}
