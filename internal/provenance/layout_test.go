package provenance

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/session"
)

// FuzzResult requires that any text is read to its end, and that text inside a field never becomes a field.
func FuzzResult(f *testing.F) {
	for _, seed := range []string{
		"", " ", "[]", "{}", "()", "[(", "a,b\n1", "|\n|", "From: a\n\n", "x <", "[A(b='\\", "<>", "- a: [", "+1 (2) 3-4 5 6 7 8 9",
		`{"content":[{"type":"text","text":""}]}`, `[{"email":"a@b.example"}]`, "a\n(@)", "[<a>, {1: 2}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := func(result any) *Reading {
			output, _ := json.Marshal(result, jsontext.AllowInvalidUTF8(true))
			return ReadResult(session.New("", func() string { return "" }, nil), fromDirectory, "", output, nil, true)
		}
		read(text)
		for _, entry := range read(map[string]string{"notes": text}).values {
			if entry.Class == byRecord {
				t.Errorf("a note vouches for something: %q", text)
			}
		}
	})
}
