package otlp

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An anyValue is an attribute's value, of which one member is set.
type anyValue struct {
	String *string         `json:"stringValue"`
	Bool   *bool           `json:"boolValue"`
	Int    *integer        `json:"intValue"`
	Double jsontext.Value  `json:"doubleValue"`
	Bytes  *string         `json:"bytesValue"`
	Array  *list[anyValue] `json:"arrayValue"`
	Map    *list[keyValue] `json:"kvlistValue"`
}

type list[T any] struct {
	Values []T `json:"values"`
}

type keyValue struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

// An integer is a number or a string in JSON; the protocol allows both.
type integer int64

func (i *integer) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	*i = integer(value)
	return err
}

func spellDouble(value float64) string {
	text := strconv.FormatFloat(value, 'g', -1, 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return `"` + text + `"`
	}
	return text
}

// appendJSON writes the value as plain JSON. A key that is repeated stays so, for the gate to refuse.
func (v *anyValue) appendJSON(out []byte) []byte {
	switch {
	case v.String != nil, v.Bytes != nil:
		return appendString(out, *cmp.Or(v.String, v.Bytes))
	case v.Bool != nil:
		return strconv.AppendBool(out, *v.Bool)
	case v.Int != nil:
		return strconv.AppendInt(out, int64(*v.Int), 10)
	case v.Double != nil:
		return append(out, v.Double...)
	case v.Array != nil:
		out = append(out, '[')
		for i := range v.Array.Values {
			out = v.Array.Values[i].appendJSON(separate(out, i))
		}
		return append(out, ']')
	case v.Map != nil:
		out = append(out, '{')
		for i, each := range v.Map.Values {
			out = each.Value.appendJSON(append(appendString(separate(out, i), each.Key), ':'))
		}
		return append(out, '}')
	}
	return append(out, "null"...)
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // bytes that are not UTF-8 are replaced
	return out
}

func separate(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}
