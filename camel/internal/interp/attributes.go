package interp

import "math/big"

func methodOf(self Value, name string) builtin {
	b := builtin{name: name}
	switch x := self.plain().ref.(type) {
	case *string:
		b.fn = strMethod(name)
	case *list:
		b.reach, b.fn = listMethod(x, name)
	case *dict:
		b.reach, b.fn = dictMethod(x, name)
	case *record:
		if x.class.fieldIndex(name) < 0 {
			b.fn = recordMethod(name)
		}
	case *Type:
		b.fn = classMethod(x, name)
	case *moment, delta, *zone:
		b.fn = timeMethod(self, name)
	case small, float, *big.Int:
		b.fn = numberMethod(self, name)
	}
	return b
}

// methodCache holds the method that one call in a plan found last, and the sort of receiver that has it.
type methodCache struct {
	method *builtin
	of     typeKind
}

func (c *methodCache) methodOf(self Value, name string) *builtin {
	kind := anyKind // whose methods depend on more than its kind
	switch x := self.ref.(type) {
	case *string:
		kind = strKind
	case *list:
		if !x.tuple && x.view == noView {
			kind = listKind
		}
	case *dict:
		if kind = dictKind; x.set {
			kind = setKind
		}
	}
	if kind != c.of || kind == anyKind {
		c.method, c.of = new(methodOf(self, name)), kind
	}
	return c.method
}

func (m *machine) attributeOf(at *site, holder Value, name string) Value {
	return m.operate(at, surface, []Value{holder}, func() Value {
		v, ok := m.attributeOrMethod(holder, name)
		if !ok {
			m.misuse("AttributeError", "'%s' object has no attribute '%s'%s", holder.typeName(), name, attributeHint(holder, name))
		}
		return v
	})
}

func (m *machine) attributeOrMethod(holder Value, name string) (Value, bool) {
	if v, ok := attribute(holder, name); ok {
		return v, true
	}
	method := methodOf(holder, name)
	if method.fn != nil && mutates(name) {
		m.misuse("TypeError", "%s changes its %s, so it must be called where it is named: value.%[1]s(...)", name, holder.typeName())
	}
	return Value{ref: &bound{method, holder}}, method.fn != nil
}

// getattr reaches only what value.name does. Its name may be data, so a planner is not shown it.
func getattr(m *machine, a args) Value {
	v := a.bind(m, 2, "object", "name", "default")
	name := m.text(v[1])
	if found, ok := m.attributeOrMethod(v[0], name); ok {
		return found
	}
	if v[2].missing() {
		m.fail("AttributeError", "'%s' object has no attribute '%s'", v[0].typeName(), name)
	}
	return v[2]
}

// attribute returns an attribute that is not a method.
func attribute(holder Value, name string) (Value, bool) {
	switch x := holder.ref.(type) {
	case *record:
		if i := x.class.fieldIndex(name); i >= 0 {
			return x.fields[i], true
		}
	case *member:
		if name == "name" {
			return Str(x.name), true
		}
		return x.value, name == "value"
	case *exception:
		if name == "args" {
			return x.args(), true
		}
	case *Type:
		return x.attribute(name)
	case *module:
		return x.attribute(name)
	case *moment:
		return x.attribute(name)
	case delta:
		return x.attribute(name)
	}
	return Value{}, false
}

func attributeHint(holder Value, name string) string {
	switch x := holder.ref.(type) {
	case *record:
		return "; its fields are " + x.class.fieldNames()
	case *dict:
		if !x.set {
			return "; read an entry as value[\"" + name + "\"]"
		}
	case *Type:
		if name == "now" || name == "today" || name == "utcnow" {
			return "; plans have no clock, so get the date from a tool"
		}
	}
	return ""
}
