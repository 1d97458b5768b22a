package action_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/action"
)

// inexact undoes Exact. That it can be undone is what makes Exact injective.
func inexact(text string) string {
	pieces := strings.Split(text, "\uFDEF")
	for i, piece := range pieces[1:] {
		raw, _ := strconv.ParseUint(piece[:2], 16, 8)
		pieces[i+1] = string([]byte{byte(raw)}) + piece[2:]
	}
	return strings.Join(pieces, "")
}

func FuzzText(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		f.Add(randomText(random) + randomText(random))
	}
	f.Add(action.Exact("\xff"))
	f.Add("\x1b[2J\r\u202eabc\u009b")
	f.Fuzz(func(t *testing.T, text string) {
		if exact := action.Exact(text); !utf8.ValidString(exact) || inexact(exact) != text {
			t.Errorf("Exact(%q) = %q", text, exact)
		}
		printable := action.Printable(text)
		if !utf8.ValidString(printable) || strings.ContainsFunc(printable, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("Printable(%q) = %q", text, printable)
		}
	})
}

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	const text = `git commit -m "café 😀"`
	if action.Exact(text) != text || action.Printable(text) != text {
		t.Errorf("got %q and %q", action.Exact(text), action.Printable(text))
	}
}
