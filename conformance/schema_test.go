package conformance

import (
	"cmp"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/attest"
	"github.com/caveat-gate/caveat/receipt"
)

type schema struct {
	Ref        string            `json:"$ref"`
	Type       string            `json:"type"`
	Items      *schema           `json:"items"`
	Properties map[string]schema `json:"properties"`
	Defs       map[string]schema `json:"$defs"`
}

// spelling returns the JSON type of a Go type, or the definition that it must refer to.
func spelling(goType reflect.Type) string {
	switch goType {
	case reflect.TypeFor[time.Time]():
		return "time"
	case reflect.TypeFor[receipt.Hash]():
		return "hash"
	case reflect.TypeFor[[]byte]():
		return "base64"
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		reflect.Slice: "array", reflect.Struct: "object", reflect.Map: "object",
	}[goType.Kind()]
}

func compare(t *testing.T, path string, goType reflect.Type, s schema, file string) {
	other, definition, _ := strings.Cut(s.Ref, "#/$defs/")
	if file = cmp.Or(other, file); s.Ref != "" {
		must(0, json.Unmarshal(must(os.ReadFile("schemas/"+file)), &s))
		if definition != "" {
			s = s.Defs[definition]
		}
	}
	if goType == reflect.TypeFor[jsontext.Value]() {
		goType = reflect.TypeFor[action.Act]()
	}
	switch want := spelling(goType); {
	case want != s.Type && want != definition:
		t.Errorf("%s should have the type %q in conformance/schemas/%s; add it there and to docs/formats.md", path, want, file)
	case want == "array" && strings.Count(path, ".steps") < 2:
		compare(t, path+"[]", goType.Elem(), *s.Items, file)
	case want == "object" && goType.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(goType) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous && name != "-" {
				compare(t, path+"."+name, field.Type, s.Properties[name], file)
				delete(s.Properties, name)
			}
		}
		for name := range s.Properties {
			t.Errorf("conformance/schemas/%s has %s.%s, and the code does not", file, path, name)
		}
	}
}

func TestSchemasHaveEveryMember(t *testing.T) {
	compare(t, "body", reflect.TypeFor[receipt.Body](), schema{Ref: "body.schema.json"}, "")
	compare(t, "selection", reflect.TypeFor[receipt.Selection](), schema{Ref: "line.schema.json#/$defs/wanted"}, "")
	compare(t, "claim", reflect.TypeFor[attest.Claim](), schema{Ref: "claim.schema.json"}, "")
}

func TestSpecificationNamesEveryMember(t *testing.T) {
	specification := string(must(os.ReadFile("../docs/formats.md")))
	for field := range reflect.TypeFor[receipt.Body]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(specification, "`"+name+"`") {
			t.Errorf("docs/formats.md does not mention the member %s", name)
		}
	}
}
