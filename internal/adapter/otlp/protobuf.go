package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/VictoriaMetrics/easyproto"
	"github.com/go-json-experiment/json/jsontext"
)

// decodeProtobuf reads an ExportTraceServiceRequest by its field numbers. Generated code would add
// to the start-up of every hook.
func decodeProtobuf(request []byte) (*export, error) {
	e, d := new(export), new(decoder)
	for _, resourceSpans := range d.messages(request, 1) {
		resource := attributes{}
		for _, each := range d.messages(resourceSpans, 1) {
			d.attributes(resource, d.messages(each, 1))
		}
		for _, scopeSpans := range d.messages(resourceSpans, 2) {
			for _, each := range d.messages(scopeSpans, 2) {
				e.add(resource, d.span(each))
			}
		}
	}
	if d.err != nil {
		return nil, fmt.Errorf("it is not a trace export in OTLP's protobuf encoding: %w", d.err)
	}
	return e, nil
}

// A decoder keeps its first error, and reads nothing after it.
type decoder struct{ err error }

func (d *decoder) fields(message []byte, visit func(*easyproto.FieldContext)) {
	var field easyproto.FieldContext
	for len(message) > 0 && d.err == nil {
		if message, d.err = field.NextField(message); d.err == nil {
			visit(&field)
		}
	}
}

func (d *decoder) bytes(field *easyproto.FieldContext) []byte {
	value, ok := field.Bytes()
	if !ok {
		d.err = fmt.Errorf("field %d has the wrong type", field.FieldNum)
	}
	return value
}

// messages returns each value of a field.
func (d *decoder) messages(message []byte, number uint32) (values [][]byte) {
	d.fields(message, func(field *easyproto.FieldContext) {
		if field.FieldNum == number {
			values = append(values, d.bytes(field))
		}
	})
	return values
}

func (d *decoder) last(message []byte, number uint32) (value []byte) {
	for _, each := range d.messages(message, number) {
		value = each
	}
	return value
}

func (d *decoder) span(message []byte) *span {
	s := &span{attributes: attributes{}}
	d.fields(message, func(field *easyproto.FieldContext) {
		switch field.FieldNum {
		case 1:
			s.traceID = hex.EncodeToString(d.bytes(field))
		case 2:
			s.spanID = hex.EncodeToString(d.bytes(field))
		case 5:
			s.name = string(d.bytes(field))
		case 6:
			kind, _ := field.Int32()
			s.serves = kind == kindServer
		case 7:
			s.start, _ = field.Fixed64()
		case 8:
			s.end, _ = field.Fixed64()
		case 9:
			d.attributes(s.attributes, [][]byte{d.bytes(field)})
		case 15:
			code, _, _ := easyproto.GetEnum(d.bytes(field), 3)
			s.failed = code == statusError
		}
	})
	return s
}

func (d *decoder) attributes(into attributes, keyValues [][]byte) {
	for _, each := range keyValues {
		if key := into.slot(string(d.last(each, 1))); key != "" {
			value := d.value(d.last(each, 2), 0)
			into[key] = value.appendJSON(nil)
		}
	}
}

// maxDepth is far beyond any tool's arguments, and keeps a crafted value from exhausting the stack.
const maxDepth = 100

func (d *decoder) value(message []byte, depth int) (v anyValue) {
	if depth > maxDepth {
		d.err = errors.New("an attribute is nested more than 100 deep")
	}
	d.fields(message, func(field *easyproto.FieldContext) {
		switch v = (anyValue{}); field.FieldNum {
		case 1:
			v.String = new(string(d.bytes(field)))
		case 2:
			value, _ := field.Bool()
			v.Bool = &value
		case 3:
			value, _ := field.Int64()
			v.Int = new(integer(value))
		case 4:
			value, _ := field.Double()
			v.Double = jsontext.Value(spellDouble(value))
		case 5:
			v.Array = new(list[anyValue])
			for _, each := range d.messages(d.bytes(field), 1) {
				v.Array.Values = append(v.Array.Values, d.value(each, depth+1))
			}
		case 6:
			v.Map = new(list[keyValue])
			for _, each := range d.messages(d.bytes(field), 1) {
				v.Map.Values = append(v.Map.Values, keyValue{string(d.last(each, 1)), d.value(d.last(each, 2), depth+1)})
			}
		case 7:
			v.Bytes = new(base64.StdEncoding.EncodeToString(d.bytes(field)))
		}
	})
	return v
}
