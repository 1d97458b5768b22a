package interp

import (
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/camel/label"
)

// Value is a Python value with its label. The zero Value is None.
type Value struct {
	// ref is nil, one of the four markers below, *string, *big.Int, *list, *dict,
	// *record, *member, *span, *moment, delta, *zone, *Type, *builtin, *bound,
	// *lambda, *exception, *module or *field.
	ref any
	n   int64 // a small int, a bool, a float's bits, or a string's length in characters
	// label covers a scalar whole. For a container it covers only which object
	// this is: see header.
	label label.Label
}

const valueSize = 32

// Markers take no space, so numbers need no allocation.
type (
	small   struct{}
	boolean struct{}
	float   struct{}
	absent  struct{} // a variable with no value, or an argument left out
)

// header is what every container has.
type header struct {
	shape   label.Label // of its length, keys and order; items have their own labels
	extent  label.Label // more of the same, which normal mode leaves off an item taken by its index
	era     *era        // nil if it cannot change
	serial  uint64      // orders containers by creation
	visited uint64      // the last walk that came by
}

// Str returns a string with the zero label.
func Str(s string) Value { return Value{ref: &s, n: int64(utf8.RuneCountInString(s))} }

// Int returns an integer with the zero label.
func Int(n int64) Value { return Value{ref: small{}, n: n} }

// Float returns a float with the zero label.
func Float(f float64) Value { return Value{ref: float{}, n: int64(math.Float64bits(f))} }

// Bool returns a boolean with the zero label.
func Bool(b bool) Value {
	if b {
		return Value{ref: boolean{}, n: 1}
	}
	return Value{ref: boolean{}}
}

func count(n int) Value { return Int(int64(n)) }

func bigInt(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return Value{ref: n}
}

// With returns the value with l joined to its label, and so to that of every part.
func (v Value) With(l label.Label) Value {
	v.label = v.label.Join(l)
	return v
}

// WithExtent labels how many items a tool's list has, and in what order. Whatever counts, tests or loops over
// the list gets l. In normal mode xs[0] does not, so that one mail of many keeps its own readers.
func (v Value) WithExtent(l label.Label) Value {
	if h := v.header(); h != nil {
		h.extent = h.extent.Join(l)
	}
	return v
}

// Label returns the value's own label, without those of its items or fields.
func (v Value) Label() label.Label {
	if v.header() == nil {
		return v.label
	}
	return detached().shallow(v)
}

// Deep returns the join of the labels of the value and all that it holds. It is
// the label for a policy to check.
func (v Value) Deep() label.Label {
	if v.header() == nil {
		return v.label
	}
	m := detached()
	m.seen = map[*header]bool{}
	return m.deep(v)
}

// String returns what print would show.
func (v Value) String() string { return v.show((*machine).str) }

// Repr returns what repr would.
func (v Value) Repr() string { return v.show((*machine).repr) }

func (v Value) show(render func(*machine, Value) string) (text string) {
	var err error
	defer func() {
		if err != nil {
			text = "<" + v.typeName() + " too large to show>"
		}
	}()
	defer rescue(&err)
	return render(detached(), v)
}

// IsNone reports whether the value is None.
func (v Value) IsNone() bool { return v.ref == nil }

// Text returns the value if it is a string.
func (v Value) Text() (string, bool) {
	if s, ok := v.ref.(*string); ok {
		return *s, true
	}
	return "", false
}

// Items returns the items of a list, tuple or set, each joined with the label
// of the container. It is nil for any other value.
func (v Value) Items() []Value {
	var items []Value
	switch x := v.ref.(type) {
	case *list:
		items = slices.Clone(x.items)
	case *dict:
		if x.set {
			items = x.keys()
		}
	}
	l := v.Label()
	for i := range items {
		items[i] = items[i].With(l)
	}
	return items
}

// Field returns a field of a record or an entry of a dict, joined with the
// label of the container.
func (v Value) Field(name string) (Value, bool) {
	switch x := v.ref.(type) {
	case *record:
		if i := x.class.fieldIndex(name); i >= 0 {
			return x.fields[i].With(v.Label()), true
		}
	case *dict:
		if item, ok := x.get(detached(), Str(name)); ok && !x.set {
			return item.With(v.Label()), true
		}
	}
	return Value{}, false
}

// AsType returns the type that the value names, as an output_schema argument does.
func (v Value) AsType() (*Type, bool) {
	t, ok := v.ref.(*Type)
	return t, ok && t.hasSchema()
}

func (v Value) missing() bool {
	_, ok := v.ref.(absent)
	return ok
}

// given reports whether an optional argument is there and is not None.
func (v Value) given() bool { return v.ref != nil && !v.missing() }

func (v Value) or(fallback Value) Value {
	if v.missing() {
		return fallback
	}
	return v
}

func (v Value) float() float64 { return math.Float64frombits(uint64(v.n)) }

// double returns a float, or an int that a float holds exactly.
func (v Value) double() (float64, bool) {
	if _, ok := v.ref.(float); ok {
		return v.float(), true
	}
	return float64(v.n), is[small](v) && v.n>>53 == v.n>>63
}

// isSmall reports whether n holds the value: a small int or a bool.
func (v Value) isSmall() bool {
	switch v.ref.(type) {
	case small, boolean:
		return true
	}
	return false
}

func (v Value) isInt() bool { return v.isSmall() || is[*big.Int](v) }

func (v Value) isNumber() bool { return v.isInt() || is[float](v) }

func is[T any](v Value) bool {
	_, ok := v.ref.(T)
	return ok
}

func (v Value) big() *big.Int {
	if n, ok := v.ref.(*big.Int); ok {
		return n
	}
	return big.NewInt(v.n)
}

func (v Value) header() *header {
	switch x := v.ref.(type) {
	case *list:
		return &x.header
	case *dict:
		return &x.header
	case *record:
		return &x.header
	}
	return nil
}

// plain returns a member of a str or int enum as its value.
func (v Value) plain() Value {
	if e, ok := v.ref.(*member); ok && e.class.mixin {
		return Value{e.value.ref, e.value.n, v.label}
	}
	return v
}

func (v Value) truth() bool {
	switch x := v.ref.(type) {
	case nil:
		return false
	case small, boolean, *string:
		return v.n != 0
	case float:
		return v.float() != 0
	case *list:
		return len(x.items) > 0
	case *dict:
		return x.size > 0
	case *span:
		return x.size > 0
	case delta:
		return x != delta{}
	case *member:
		return !x.class.mixin || x.value.truth()
	}
	return true
}

func (v Value) typeName() string { return typeOf(v).name }
