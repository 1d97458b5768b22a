package task

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

func FuzzWithoutComments(f *testing.F) {
	f.Add(`{"a": "http://x/*y*/,]", "b\"": [1, 2]}`)
	f.Add("{/* a */ \"b\": [1,], // c\n}")
	f.Fuzz(func(t *testing.T, text string) {
		if cleaned := withoutComments(text); jsontext.Value(text).IsValid() && !bytes.Equal(cleaned, []byte(text)) {
			t.Errorf("plain JSON %q became %q", text, cleaned)
		}
	})
}

func TestRenderReadsEachArm(t *testing.T) {
	evaluate := func(expression string) string {
		if expression == "?" {
			return word.Unknown
		}
		return expression
	}
	for text, want := range map[string][]string{
		"{{if ?}}a{{else if ?}}b{{else}}c{{end}}":            {"a", "b", "c"},
		"x {{- if false}}a{{else}}{{b}}{{end -}} y":          {"xby"},
		"{% if ? %}{% if true %}a{% endif %}{% endif %}{{ z": {"a{{ z", "{{ z"},
	} {
		if got := render(text, evaluate); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{{if eq .A "b"}}{{.A | default (joinPath "x" .A) | q}}{{else}}{% end %}{{index .A 0}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > maxExpression {
			return
		}
		scope := taskScope{spent: new(int), vars: map[string]string{"A": word.Unknown}, getenv: func(string) (string, bool) { return "", false }}
		if readings := render(text, scope.evaluate); len(readings) == 0 || len(readings) > maxArms {
			t.Errorf("%q has %d readings", text, len(readings))
		}
	})
}
