package interp

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/label"
)

// Decode turns JSON into a value, validated against t unless that is nil. If
// labels is not nil, it is asked for the label of each part by its JSON pointer;
// a part also has the labels of those around it. The error is an *Error of type
// ValidationError or LimitError, which quotes none of the data.
func Decode(data jsontext.Value, t *Type, labels func(jsontext.Pointer) label.Label) (v Value, err error) {
	defer rescue(&err)
	m := detached()
	return validator{machine: m}.must(m.parseJSON(data, labels), t, t.outlineOr("value")), nil
}

func (t *Type) outlineOr(name string) string {
	if t != nil && t.kind == recordKind {
		return t.name
	}
	return name
}

// JSON returns the value as pydantic would write it: records as objects, tuples
// and sets as arrays, enums as their values, and dates in ISO 8601. The error is
// an *Error that quotes none of the data.
func (v Value) JSON() (data jsontext.Value, err error) {
	defer rescue(&err)
	return detached().writeJSON(v, 0), nil
}

type jsonReader struct {
	*machine
	in     *jsontext.Decoder
	labels func(jsontext.Pointer) label.Label
}

func (m *machine) parseJSON(data []byte, labels func(jsontext.Pointer) label.Label) Value {
	m.alloc(len(data), 2)
	r := jsonReader{m, jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true)), labels}
	v := r.value()
	if _, err := r.in.ReadToken(); !errors.Is(err, io.EOF) {
		r.malformed()
	}
	return v
}

func (r jsonReader) malformed() {
	r.misuse("ValidationError", "the text is not one JSON value with distinct keys")
}

func (r jsonReader) token() jsontext.Token {
	token, err := r.in.ReadToken()
	if r.step(2); err != nil {
		r.malformed()
	}
	return token
}

func (r jsonReader) value() Value {
	defer r.nest().leave()
	var v Value
	token := r.token()
	switch token.Kind() {
	case 't', 'f':
		v = Bool(token.Bool())
	case '"':
		v = r.strOf(token.String())
	case '0':
		var ok bool
		if v, ok = r.parseInt(token.String(), 10); !ok {
			v, _ = parseFloat(token.String())
		}
	case '[':
		v = r.newList(nil)
		for r.in.PeekKind() != ']' {
			v.ref.(*list).push(r.machine, r.value())
		}
		r.token()
	case '{':
		d := r.newDict()
		for r.in.PeekKind() != '}' {
			key := r.strOf(r.token().String())
			d.put(r.machine, key, r.value())
		}
		r.token()
		v.ref = d
	}
	if r.labels != nil {
		v.label = r.labels(r.in.StackPointer())
	}
	return v
}

type jsonWriter struct {
	*machine
	out    []byte
	indent int
}

func (m *machine) writeJSON(v Value, indent int) []byte {
	w := jsonWriter{machine: m, indent: indent}
	w.value(v, 0)
	return w.out
}

func (w *jsonWriter) write(text ...string) { w.out = w.appendText(w.out, text...) }

func (w *jsonWriter) quote(text string) {
	w.alloc(len(text), 6)
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	w.write(string(quoted))
}

// gap writes what goes before an item or a closing bracket.
func (w *jsonWriter) gap(comma bool, level int) {
	if comma {
		w.write(",")
	}
	if w.indent > 0 {
		w.write("\n", strings.Repeat(" ", w.indent*level))
	}
}

func (w *jsonWriter) value(v Value, level int) {
	defer w.nest().leave()
	switch x := v.ref.(type) {
	case *member:
		w.value(x.value, level)
	case *record:
		d := w.newDict()
		for i, f := range x.class.fields {
			if !f.omit || !x.fields[i].IsNone() {
				d.put(w.machine, Str(f.name), x.fields[i])
			}
		}
		w.object(d, level)
	case *dict:
		if x.set {
			w.array(w.items(v), level)
		} else {
			w.object(x, level)
		}
	case *list, *span:
		w.array(w.items(v), level)
	default:
		if text, quoted := w.scalar(v); quoted {
			w.quote(text)
		} else {
			w.write(text)
		}
	}
}

func (w *jsonWriter) scalar(v Value) (text string, quoted bool) {
	switch x := v.ref.(type) {
	case nil:
		return "null", false
	case *string:
		return *x, true
	case *member:
		return w.scalar(x.value)
	case *moment:
		return strings.Replace(x.iso("T", "auto"), "+00:00", "Z", 1), true
	case delta:
		return x.iso(), true
	case *Type:
		return x.spell(w.machine), true
	case float:
		if math.IsInf(v.float(), 0) || math.IsNaN(v.float()) {
			return "null", false
		}
	}
	if !v.isNumber() {
		w.misuse("TypeError", "a %s has no JSON form here", v.typeName())
	}
	return strings.ToLower(w.repr(v)), false
}

func (w *jsonWriter) array(items []Value, level int) {
	w.write("[")
	for i, item := range items {
		w.gap(i > 0, level+1)
		w.value(item, level+1)
	}
	if len(items) > 0 {
		w.gap(false, level)
	}
	w.write("]")
}

func (w *jsonWriter) object(d *dict, level int) {
	w.write("{")
	// The keys 1 and "1" would be one, and a policy and a tool might each take another.
	seen := make(map[string]bool, d.size)
	for key, v := range d.all {
		name, _ := w.scalar(key)
		if seen[name] {
			w.misuse("TypeError", "two keys of a dict are the same in JSON; make every key a string")
		}
		w.gap(len(seen) > 0, level+1)
		seen[name] = true
		w.quote(name)
		w.write(":", " "[:min(w.indent, 1)])
		w.value(v, level+1)
	}
	if d.size > 0 {
		w.gap(false, level)
	}
	w.write("}")
}
