package camel

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/policy"
)

// A Tool is something that a plan may call.
type Tool struct {
	// Name is what plans and policies call it, so it must be a Python name.
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Parameters is the JSON Schema of an object. Plans may give its properties by position, in their order here.
	Parameters jsontext.Value `json:"parameters,omitzero"`
	// Returns, if given, is the JSON Schema of the result. Its objects become records with fields.
	Returns jsontext.Value `json:"returns,omitzero"`

	// Server and Remote are the MCP server that has the tool, and the tool's name there.
	Server string `json:"server,omitzero"`
	Remote string `json:"remote,omitzero"`
	// Rule, if not nil, applies where the policy does not name the tool. Its Tools are ignored.
	Rule *policy.Rule `json:"rule,omitzero"`
	// Hidden keeps the tool from plans, so that only a policy's look-ups use it.
	Hidden bool `json:"hidden,omitzero"`

	// Call takes the arguments as an object. Its error is raised in the plan, and the planner never sees the text.
	Call func(ctx context.Context, arguments jsontext.Value) (jsontext.Value, error) `json:"-"`
}

// Func makes a tool of a Go function. In must be a struct, whose fields are the parameters under
// their json names. A doc tag describes a field, and omitzero or omitempty makes it optional.
func Func[In, Out any](name, description string, f func(context.Context, In) (Out, error)) Tool {
	return Tool{
		Name: name, Description: description,
		Parameters: encode(schemaOf(reflect.TypeFor[In](), nil)), Returns: encode(schemaOf(reflect.TypeFor[Out](), nil)),
		Call: func(ctx context.Context, arguments jsontext.Value) (jsontext.Value, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				return nil, err
			}
			out, err := f(ctx, in)
			if err != nil {
				return nil, err
			}
			return json.Marshal(out, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		},
	}
}

// Member returns a tool that gives only one member of the object that t returns.
func (t Tool) Member(name string) Tool {
	var whole struct {
		Properties  map[string]jsontext.Value `json:"properties"`
		Definitions jsontext.Value            `json:"$defs"`
	}
	_ = json.Unmarshal(t.Returns, &whole) // without a schema, the member has none either
	if t.Returns = whole.Properties[name]; t.Returns != nil && whole.Definitions != nil {
		t.Returns = encode(map[string]any{"anyOf": []jsontext.Value{t.Returns}, "$defs": whole.Definitions})
	}
	call := t.Call
	t.Call = func(ctx context.Context, arguments jsontext.Value) (jsontext.Value, error) {
		result, err := call(ctx, arguments)
		var members map[string]jsontext.Value
		if err != nil || json.Unmarshal(result, &members) != nil || members[name] == nil {
			return result, err // it has happened, so whatever came back is the result
		}
		return members[name], nil
	}
	return t
}

// encode is for values of this package's own making, which always encode.
func encode(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return encoded
}

type schema struct {
	Type        string         `json:"type,omitzero"`
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description,omitzero"`
	Format      string         `json:"format,omitzero"`
	AnyOf       []*schema      `json:"anyOf,omitzero"`
	Items       *schema        `json:"items,omitzero"`
	Properties  jsontext.Value `json:"properties,omitzero"`
	Required    []string       `json:"required,omitzero"`
	Additional  *schema        `json:"additionalProperties,omitzero"`
}

// schemaOf describes a Go type's JSON. A type that contains itself is any value from there on.
func schemaOf(t reflect.Type, within []reflect.Type) *schema {
	if t == reflect.TypeFor[time.Time]() {
		return &schema{Type: "string", Format: "date-time"}
	}
	if slices.Contains(within, t) || t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return &schema{}
	}
	within = append(within, t)
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Int <= kind && kind <= reflect.Uint64:
		return &schema{Type: "integer"}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return &schema{Type: "number"}
	case kind == reflect.String || t == reflect.TypeFor[[]byte]():
		return &schema{Type: "string"}
	case kind == reflect.Pointer:
		return &schema{AnyOf: []*schema{schemaOf(t.Elem(), within), {Type: "null"}}}
	case kind == reflect.Slice || kind == reflect.Array:
		return &schema{Type: "array", Items: schemaOf(t.Elem(), within)}
	case kind == reflect.Map:
		return &schema{Type: "object", Additional: schemaOf(t.Elem(), within)}
	case kind == reflect.Struct:
		return structSchema(t, within)
	}
	return &schema{}
}

func structSchema(t reflect.Type, within []reflect.Type) *schema {
	s := &schema{Type: "object"}
	if name := t.Name(); name != "" {
		s.Title = strings.ToUpper(name[:1]) + name[1:]
	}
	var members []string
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || name == "-" || field.Anonymous && name == "" {
			continue
		}
		name = cmp.Or(name, field.Name)
		member := schemaOf(field.Type, within)
		member.Description = field.Tag.Get("doc")
		members = append(members, string(encode(name))+":"+string(encode(member)))
		if !strings.Contains(options, "omit") {
			s.Required = append(s.Required, name)
		}
	}
	s.Properties = jsontext.Value("{" + strings.Join(members, ",") + "}")
	return s
}
