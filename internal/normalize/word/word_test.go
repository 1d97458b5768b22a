package word

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
)

func randomText(r *rand.Rand, pieces ...string) string {
	var text strings.Builder
	for range r.IntN(6) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func TestMatchAgreesWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		pattern, name := randomText(r, "a", "b", "é", "*", "?", "[ab]", "[^a]", "[a-c]", `\*`), randomText(r, "a", "b", "c", "é", "*")
		if want, _ := path.Match(pattern, name); Match(Glob(pattern), name) != want {
			t.Fatalf("%q against %q: want %t", pattern, name, want)
		}
	}
}

func TestNoTwoWordsShareASpelling(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	spelt := map[string]string{}
	for range 100_000 {
		each := randomText(r, "‹", "›", "*", "name", "$TMPDIR", Star, Name, TempDir, Deep, "/")
		if other, seen := spelt[Spell(each)]; seen && other != each {
			t.Fatalf("%q and %q", each, other)
		}
		spelt[Spell(each)] = each
	}
}

func TestListedAgreesWithSplitting(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 50_000 {
		list, name := randomText(r, "a", "aa", "b", " ", "\n\t"), randomText(r, "a", "b", " ")
		if want := slices.Contains(strings.Fields(list), name); Listed(list, name) != want {
			t.Fatalf("%q in %q: want %t", name, list, want)
		}
	}
}
