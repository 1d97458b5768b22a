package model

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A strictSchema is in the subset that OpenAI and Anthropic can enforce: every property is required,
// there are no others, and bounds and formats are left to the caller's own validation.
type strictSchema struct {
	Ref         string                   `json:"$ref,omitzero"`
	Definitions map[string]*strictSchema `json:"$defs,omitzero"`
	Additional  any                      `json:"additionalProperties,omitzero"`
	AnyOf       []*strictSchema          `json:"anyOf,omitzero"`
	Description string                   `json:"description,omitzero"`
	Enum        jsontext.Value           `json:"enum,omitzero"`
	Items       *strictSchema            `json:"items,omitzero"`
	Prefix      jsontext.Value           `json:"prefixItems,omitzero"`
	// Properties stay in their order, in which a model fills them in: its reasons may have to come before its verdict.
	Properties jsontext.Value `json:"properties,omitzero"`
	Required   []string       `json:"required,omitzero"`
	Type       any            `json:"type,omitzero"`
}

// closed rewrites a schema in that subset. It returns nil if the schema has a map, a tuple or a value of any type,
// which the subset cannot say.
func closed(schema jsontext.Value) *strictSchema {
	var s *strictSchema
	if json.Unmarshal(schema, &s) != nil || !s.tighten() {
		return nil
	}
	return s
}

func (s *strictSchema) tighten() bool {
	switch {
	case s == nil, s.Prefix != nil, s.Type == "object" && s.Properties == nil, s.Type == "array" && s.Items == nil:
		return false
	case s.Ref != "":
		*s = strictSchema{Ref: s.Ref}
		return true
	case s.Type == nil && s.AnyOf == nil && s.Enum == nil, s.Properties != nil && !s.tightenProperties():
		return false
	}
	inner := slices.AppendSeq(slices.Clone(s.AnyOf), maps.Values(s.Definitions))
	if s.Items != nil {
		inner = append(inner, s.Items)
	}
	return !slices.ContainsFunc(inner, func(each *strictSchema) bool { return !each.tighten() })
}

func (s *strictSchema) tightenProperties() bool {
	in := jsontext.NewDecoder(bytes.NewReader(s.Properties))
	if open, _ := in.ReadToken(); open.Kind() != '{' {
		return false
	}
	s.Required, s.Additional = []string{}, false
	var members [][]byte
	for in.PeekKind() == '"' {
		token, _ := in.ReadToken() // the whole has been read once already
		name := token.String()
		given, _ := in.ReadValue()
		property := closed(given)
		member, err := json.Marshal(object{name: property}, json.Deterministic(true))
		if property == nil || err != nil {
			return false
		}
		s.Required, members = append(s.Required, name), append(members, member[1:len(member)-1])
	}
	s.Properties = slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
	return true
}
