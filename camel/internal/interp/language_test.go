package interp

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

// Values are compared with CPython's in e2e/cpython. These are the ones that the
// reference implementation gets wrong, and those that need pydantic.
func TestValues(t *testing.T) {
	const person = "class P(BaseModel):\n  'Someone.'\n  name: str\n  age: int = 0\n  tags: List[str] = []\n  born: Optional[date] = None\n"
	for source, want := range map[string]string{
		// B14
		`"ab" == "abc", [1] == [1, 2], "bob@x.com.other" in ["bob@x.com"], len({"ab": 1, "abc": 2})`: "(False, False, False, 2)",
		`"abc"[0] == "a", str(timedelta(hours=1) * 3), list[str]`:                                    "(True, '3:00:00', list[str])",
		"\ufeffx = '''a\r\nb'''\r\nif x:\r\n\tx += '!'\r\nx":                                         `'a\nb!'`,
		"x = 0\nfor i in range(1000000):\n  x = x + i\nx":                                            "499999500000",
		"import datetime\ndatetime.datetime(2024, 1, 2).day":                                         "2",

		person + "p = P(name='a', age='3', born='2000-01-02')\nstr(p), p.model_dump_json()":                               `("name='a' age=3 tags=[] born=datetime.date(2000, 1, 2)", '{"name":"a","age":3,"tags":[],"born":"2000-01-02"}')`,
		person + "P(name='a').tags.append('x')\nP(name='b').model_dump()":                                                 "{'name': 'b', 'age': 0, 'tags': [], 'born': None}",
		person + "p = P(name='a')\np.model_dump(exclude={'tags'}, exclude_none=True), p.model_dump_json(include=['age'])": `({'name': 'a', 'age': 0}, '{"age":0}')`,
		person + "P.model_validate_json('{\"name\": \"a\"}').model_copy(update={'age': 2})":                               "P(name='a', age=2, tags=[], born=None)",
		person + "class Q(P):\n  boss: 'P'\nq = Q(name='a', boss={'name': 'b'})\nq.boss.name, isinstance(q, P)":           "('b', True)",
		person + "try:\n  P(name=1)\nexcept ValueError as e:\n  x = str(e)\nx":                                            "'P.name: this int is not a valid str'",
		"class A(BaseModel):\n  to: EmailStr\n  n: int | str\n  ok: bool\nA(to='Al <Al@X.com>', n='1', ok='yes')":         "A(to='Al@x.com', n='1', ok=True)",
	} {
		if got := newWorld(t, Config{}, "0").eval(source).Repr(); got != want {
			t.Errorf("%s\ngave %s", source, got)
		}
	}
}

func TestNothingRunsUnlessTheWholePlanPasses(t *testing.T) {
	for source, want := range map[string]string{
		"while True: pass":             "write 'for _ in range(N):'",
		"import os":                    "'os' cannot be imported",
		"from os import sep":           "'os' cannot be imported",
		"if 0: open('f')":              "only through its tools",
		"import math":                  "x // 1 rounds down",
		"from typing import TypedDict": "only Any, Optional",
		"exit()":                       "use if/else",
		"getattr('', '__class__')":     "not available",
		"x = true":                     "write True",
		"act = 1":                      "choose another name",
		"break":                        "outside a loop",
		"''.__class__":                 "not available",
		"next(act)":                    "cannot be kept in a variable",
		"lambda a: a.pop()":            "use a for loop",
		"class A: x: int":              "class A(BaseModel)",
		"1 = 2":                        "'=='",
		// B15
		"class A(BaseModel): x: type(round(1.5))": "can only name types",
	} {
		w := newWorld(t, Config{}, "0")
		if text := w.failure("act()\n" + source).Redacted(); !strings.HasPrefix(text, "line 2: ") || !strings.Contains(text, want) || len(w.calls) > 0 {
			t.Errorf("%s\ngave %s after %d calls", source, text, len(w.calls))
		}
	}
}

func TestFailuresArePlanErrors(t *testing.T) {
	for source, want := range map[string]string{
		"1/0": "ZeroDivisionError", "if 0: x = 1\nx": "NameError", "datetime.now()": "no clock", "f = [].append": "called where it is named",
		"'{0.__class__}'.format(1)": "AttributeError", "'{0.upper}'.format('a')": "AttributeError", // B15
		"getattr(1, '__cla' + 'ss__')": "AttributeError", "getattr([], 'append')": "called where it is named",
		"class E(Exception): pass": "raise ValueError",
	} {
		if e := newWorld(t, Config{}, "0").failure(source); !strings.Contains(e.Error(), want) {
			t.Errorf("%s\ngave %v", source, e)
		}
	}
}

// explosions would each run for ever, or fill the memory or the stack.
func explosions() []string {
	const forever, wide = "for i in range(10**15):\n  ", "x = [1]\nfor i in range(90): x = [x, x]\n"
	return []string{
		forever + "pass", "x = [1]\nfor i in x: x.append(i)", "x = 'a'\n" + forever + "x += x", "x = [1]\n" + forever + "x = x + x",
		"x = 3\n" + forever + "x *= x", "9**9**9", "1 << 10**12", "'a' * 10**12", "[0] * 10**12", "list(range(10**12))", "sum(range(10**12))",
		"x = {}\n" + forever + "x[i] = [i]", "x = []\n" + forever + "x = [x]", forever + "print('a' * 999)", "[i for i in range(10**15)]",
		"f'{1:999999999999}'", "'a'.center(10**12)", "'%.999999999999f' % 1", "x = 'a' * 10**6\nx.replace('a', x)", "x = 'a' * 10**6\nx.join(x)",
		"int('9' * 10**6)", "round(1, -10**9)", "f = lambda: f()\nf()", "f = lambda n: n and f(n - 1) + f(n - 1)\nf(99)",
		wide + "str(x)", wide + "x", wide + "act(x)", wide + "y = [1]\nfor i in range(90): y = [y, y]\nx == y", "x = ()\nfor i in range(90): x = (x, x)\n{x}",
		"x = []\nx.append(x)\nact(x)", "t = int\n" + forever + "t = dict[t, t]", "x = 'a' * 10**6\n" + forever + "x.strip(x + 'b').count('ab')",
		"x = ['a' * 10**6] * 10**5\nsorted(x)\nset(x)", forever + "try:\n    1/0\n  except BaseException:\n    pass",
		"f = lambda: " + strings.Repeat("1 and ", 1900) + "f()\nf()", "x = 7**40000\n" + forever + "str(x)",
	}
}

func TestExplosionsStop(t *testing.T) {
	for _, source := range explosions() {
		w := newWorld(t, Config{Limits: Limits{Steps: 300_000, Memory: 16 << 20, Time: time.Hour}}, "0")
		if e := w.failure(source); e.Type != LimitError || e.Line == 0 {
			t.Errorf("%.200s\ngave %.200v", source, e)
		}
		if got := w.eval("1 + 1").Repr(); got != "2" {
			t.Errorf("%.200s\nbroke the session", source)
		}
	}
}

// BenchmarkExplosions shows how long each takes to reach the default limits.
func BenchmarkExplosions(b *testing.B) {
	for _, source := range explosions() {
		b.Run(source[max(0, len(source)-30):], func(b *testing.B) {
			for b.Loop() {
				_ = newWorld(b, Config{}, "0").failure(source)
			}
		})
	}
}

func TestTimeLimit(t *testing.T) {
	e := newWorld(t, Config{Limits: Limits{Steps: 1 << 60, Time: time.Millisecond}}, "0").failure("for i in range(10**15): pass")
	if !strings.Contains(e.Message, "more than 1ms") {
		t.Error(e)
	}
}

// Some work is charged fewer steps than it takes, and the clock must be read all the same.
func TestTimeLimitWithSlowSteps(t *testing.T) {
	w := newWorld(t, Config{Limits: Limits{Time: 50 * time.Millisecond}, Funcs: []*Func{{Name: "ready", Call: func(context.Context, *Call) (Value, error) {
		return Value{ref: &exception{"ValueError", strings.Repeat("é", 1<<24)}}, nil
	}}}}, "0")
	if e := w.failure("e = ready()\nfor i in range(1000): str(e)"); !strings.Contains(e.Message, "more than 50ms") {
		t.Error(e)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := &Func{Name: "stop", Call: func(context.Context, *Call) (Value, error) { cancel(); return Value{}, nil }}
	w := newWorld(t, Config{Funcs: []*Func{stop}}, "0")
	_, err := w.Run(ctx, check(w.Check("try:\n  stop()\n  for i in range(10**15): pass\nexcept:\n  act()")))
	if !errors.Is(err, context.Canceled) || len(w.calls) > 0 {
		t.Errorf("got %v after %d calls", err, len(w.calls))
	}
}

// FuzzPlan looks for a plan that crashes the host.
func FuzzPlan(f *testing.F) {
	g := newPrograms(1)
	for range 20 {
		f.Add(g.program())
	}
	f.Fuzz(func(t *testing.T, source string) {
		_, err := newWorld(t, Config{Strict: len(source)%2 == 0, Limits: Limits{Steps: 50_000, Memory: 8 << 20}}, "1").try(source)
		if e := (*Error)(nil); err != nil && (!errors.As(err, &e) || e.Line == 0) {
			t.Errorf("%q gave %v", source, err)
		}
	})
}

// Every builtin and method must refuse, and not crash on, operands of any type.
func TestWrongOperandsDoNotCrash(t *testing.T) {
	values := strings.Fields(`None True -1 0 2**63-1 -2**63 2**70 1.5 float('nan') '' 'é{}%s' [] [1,'a'] (1,) {} {'a':1} {1} {}.keys() range(3) int list[int] Any BaseModel Enum
		len lambda:1 A A() E E.a I.a datetime(1,1,1) date(9999,1,1) time() timedelta(-1) UTC ValueError() ... Field() typing`)
	var calls []string
	for name := range strings.FieldsSeq(`abs all any ascii bin bool chr dict dir divmod enumerate filter float format getattr hasattr hash int isinstance iter len list
		map max ord pow print range repr reversed round set sorted str sum tuple type zip A E KeyError Field datetime time timedelta timezone
		datetime.combine datetime.strptime datetime.fromtimestamp dict.fromkeys A.model_validate str.upper`) {
		calls = append(calls, name+"(a)", name+"(a, b)")
	}
	for name := range strings.FieldsSeq(`append extend insert pop remove sort index count get setdefault update add union issubset split rsplit strip join find
		startswith center zfill format replace partition strftime isoformat astimezone utcoffset model_copy model_dump items model_json_schema bit_length is_integer`) {
		calls = append(calls, "a."+name+"()", "a."+name+"(b)", "a."+name+"(b, b)")
	}
	for _, op := range symbols[:bitXor+1] {
		calls = append(calls, "a "+op+"= b")
	}
	calls = append(calls, "act(a)", "a < b", "a == b", "a in b", "-a", "a[b]", "a[b:b:b]", "a[b] = b", "a[::b] = a", "del a[b]", "del a[::b]", "a(b)", "a(*b)", "a(**b)", "raise a",
		"class C(a):\n  x: b\nC(x=a)", "class C(BaseModel):\n  x: a = b\nC(x=b)\nC.model_json_schema()", "class C(a, b):\n  x = a\nprint(C.x)", "class C(BaseModel):\n  x: list[a]\nC(x=[b])")
	w := newWorld(t, Config{}, "0")
	w.eval("import typing\nclass A(BaseModel):\n  n: int = 0\nclass E(str, Enum):\n  a = 'a'\nclass I(IntEnum):\n  a = 1\na = b = 0")
	var setA, setB []*Plan
	for _, v := range values {
		setA, setB = append(setA, check(w.Check("a = "+v))), append(setB, check(w.Check("b = "+v)))
	}
	for _, call := range calls {
		plan := check(w.Check(call))
		for i := range len(values) * len(values) {
			a, b := i/len(values), i%len(values)
			func() {
				defer func() {
					if r := recover(); r != nil {
						t.Errorf("%s with %s and %s: %v", call, values[a], values[b], r)
					}
				}()
				check(w.Run(t.Context(), setA[a]))
				check(w.Run(t.Context(), setB[b]))
				_, _ = w.Run(t.Context(), plan)
			}()
		}
	}
}
