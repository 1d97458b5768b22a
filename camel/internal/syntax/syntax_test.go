package syntax

import (
	"strings"
	"testing"
)

var refused = [...]struct{ source, at, says string }{
	{"x = 1\nwhile x:\n  pass", "while", "for _ in range(N)"},
	{"def f():\n  pass", "def", "lambda"},
	{"if a:\n  return 1", "return", "print the answer"},
	{"with a as b:\n  pass", "with", "call the tools directly"},
	{"x = await f()", "await", "leave it out"},
	{"try:\n  pass\nfinally:\n  pass", "finally", "after the try"},
	{"match x:\n  case 1: pass", "match", "if/elif"},
	{"print 'a'", "print", "print(...)"},
	{"x = b'a'", "b'", "use a str"},
	{"x = 1j", "1j", "not an int or a float"},
	{"x = 012", "012", "leave the zero out"},
	{"x = 'a\ny'", "'", "never closed"},
	{"x = f'{a b}'", "b", "expected '}'"},
	{"x = f'a}'", "}", "'}}'"},
	{"x = [1,\n2", "[", "never closed"},
	{"x = “a”", "“"[:1], "plain ASCII quotes"},
	{"```python", "`", "Markdown"},
	{"if a:\nb", ":", "indented block"},
	{"if a:\n    b\n  c", "c", "indentation"},
	{"f = lambda x=1: x", "=", "plain parameters"},
	{"x = '\xff'", "\xff", "UTF-8"},
}

func TestRefusalsSayWhereAndWhatInstead(t *testing.T) {
	for _, c := range refused {
		_, err := Parse(c.source)
		if err == nil || c.source[err.Start:err.End] != c.at || !strings.Contains(err.Message, c.says) {
			t.Errorf("%q gave %+v", c.source, err)
		}
	}
}

func TestSizeAndNestingAreBounded(t *testing.T) {
	for _, piece := range []string{"(", "[", "{", "-", "not ", "2**", "1+", "a.", "a or ", "1<", "lambda:", "1 if 1 else ", "f'{", "f'{1:{", "f(", "if a: pass\nel"} {
		if _, err := Parse(strings.Repeat(piece, 50_000) + "a"); err == nil || !strings.Contains(err.Message, "more than") && !strings.Contains(err.Message, "too many") {
			t.Errorf("a run of %q gave %+v", piece, err)
		}
	}
	if _, err := Parse(strings.Repeat("x\n", MaxSource)); err == nil {
		t.Error("a plan of twice the limit was parsed")
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range refused {
		f.Add(c.source)
	}
	f.Add("@dataclass\nclass A(B):\n\tx: int = 0x1\nfor a, *b in c[1:2, ::3]:\n  d += f'{a!r:>{w}} {b=}\\x41' if not e else {**g, 1: [h for h in i if j]}\n")
	f.Fuzz(func(t *testing.T, source string) {
		inside := func(s Span) {
			if s.Start < 0 || s.End < s.Start || s.End > len(source) {
				t.Fatalf("%v is not in %q", s, source)
			}
		}
		block, err := Parse(source)
		if err != nil {
			inside(err.Span)
		}
		block.Walk(func(n *Node) bool { inside(n.Span); return true })
	})
}
