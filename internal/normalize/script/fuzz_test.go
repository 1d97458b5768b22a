package script

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

var languages = []Language{Python, JavaScript, Perl, Ruby, PHP, Awk, AppleScript}

// quietShell stands in for the shell, and judges nothing.
type quietShell struct{}

func (quietShell) Exec(call.Child) string           { return word.Unknown }
func (quietShell) Script(string, call.Child) string { return word.Unknown }
func (quietShell) Getenv(string) (string, bool)     { return "", false }

func quietCall(dir string) *call.Call {
	facts := workspace.New(workspace.Machine{Home: dir, Getenv: quietShell{}.Getenv})
	trace := &call.Trace{
		Facts: facts, Workspace: dir, Digest: func(string) string { return "digest" },
		History: func() []workspace.Mark { return nil }, Deadline: time.Now().Add(time.Hour),
	}
	return &call.Call{Trace: trace, Dir: dir, Shell: quietShell{}}
}

// check requires brackets that balance, a bounded number of tokens, and an evaluation that ends.
func check(t *testing.T, dir string, language Language, text string) {
	t.Helper()
	defer func() {
		if fault := recover(); fault != nil {
			t.Errorf("%s %q", language, text)
			panic(fault)
		}
	}()
	tokens, _ := tokenize(syntaxOf(language), text)
	if len(tokens) > 8*len(text) {
		t.Fatalf("%s %q gives %d tokens", language, text, len(tokens))
	}
	var open []int
	for i, each := range tokens {
		switch each.kind {
		case openToken:
			open = append(open, i)
		case closeToken:
			if len(open) == 0 || int(tokens[open[len(open)-1]].match) != i {
				t.Fatalf("%s %q: token %d closes nothing", language, text, i)
			}
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		t.Fatalf("%s %q leaves a bracket open", language, text)
	}
	Code(quietCall(dir), language, text, nil)
}

func FuzzCode(f *testing.F) {
	f.Add("import os\nfor x in ['a', f'{b!r:>{c}}']:\n  os.system('rm %s' % x)\n")
	f.Add("const {a: b} = require('fs'); [1].map(x => b(`${x}/*`, /[/]/))")
	f.Add("my $x = <<END; s{a}{qx(ls $ENV{HOME})}e for <*.c>;\n@{[ 1 ]}\nEND\n")
	f.Add("def a(b) %w[c d].each do |e| `#{e}` end end")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range languages {
			check(t, dir, language, text)
		}
	})
}

func TestAnyTextIsRead(t *testing.T) {
	pieces := strings.Fields(`( ( ( ) ) ) [ ] { } , , . . : ; = = + / % * ** ... => -> :: ? | < > << <<A <<<A A ' " """ \ # // /* ${ #{ @{ $ @ ` +
		"` f' a a b $a @_ 0 1 'a' 'a/b' \"%s\" '{}' s qw qx %w do end " + word.Unknown + " " + word.Network)
	pieces = append(pieces, "\n", "\n ", " ", " ", "\xff")
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	for _, language := range languages {
		keywords := strings.Fields(syntaxOf(language).keywords)
		for range 4000 {
			var text strings.Builder
			for range random.IntN(24) {
				if random.IntN(5) == 0 {
					text.WriteString(" " + keywords[random.IntN(len(keywords))] + " ")
				} else {
					text.WriteString(pieces[random.IntN(len(pieces))])
				}
			}
			check(t, dir, language, text.String())
		}
	}
}

// Every name in a library has a role that is carried out, and takes any arguments.
func TestEveryLibraryCall(t *testing.T) {
	dir := t.TempDir()
	// Calls change their arguments, so each gets its own.
	samples := func() []*value {
		options := unknown()
		options.set("a", textValue("b"))
		return []*value{textValue(""), textValue(" "), textValue("a b"), unknown(), listOf(), wordList([]string{"a"}), options, {text: "1", number: true}}
	}
	for _, language := range languages {
		for name := range libraryOf(language) {
			name = strings.Replace(name, "*", "delete", 1)
			e := program{language: language}.evaluate(quietCall(dir), "", "").evaluator("", dir+"/script")
			e.call(e.named(name, unknown()), listOf())
			for _, first := range samples() {
				e.call(e.named(name, first), listOf(first))
				for _, second := range samples() {
					if e.call(e.named(name, first), listOf(first, second)) == nil {
						t.Errorf("%s: %s gives no value", language, name)
					}
				}
			}
		}
	}
}

// The time for each byte should not grow with the size.
func BenchmarkGrowth(b *testing.B) {
	shapes := []struct {
		name     string
		language Language
		piece    string
	}{
		{"ordinary", Python, "def f(a):\n    return os.path.join(a, 'x') + f'{a}'\nprint(f('b'), [c for c in d])\n"},
		{"doubling", Python, "s = 'aa'\n" + strings.Repeat("s = s + s\n", 40)},
		{"patterns", JavaScript, "(/["},
		{"chain", JavaScript, "a.b(c)."},
		{"arrows", JavaScript, "a=>"},
		{"heredocs", Ruby, "a <<B\n"},
		{"bare", Perl, "print "},
	}
	for _, shape := range shapes {
		for name, size := range map[string]int{"100kB": 100_000, "1MB": 1_000_000} {
			text := strings.Repeat(shape.piece, size/len(shape.piece))
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Code(quietCall("/nowhere"), shape.language, text, nil)
				}
			})
		}
	}
}
