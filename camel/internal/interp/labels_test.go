package interp

import (
	"strings"
	"testing"
)

// Each case is one of the ways in which the reference implementation loses a label.
func TestLabelsSurvive(t *testing.T) {
	const box = "class Box(BaseModel):\n  v: str\n"
	bothModes(t, func(t *testing.T, c Config) {
		for name, source := range map[string]string{
			"B1 argument of a builtin":  "abs(n)",
			"B1 item of a container":    "[u]",
			"B1 nested containers":      "{'k': ({u},)}",
			"B2 class constructor":      box + "Box(v=u).v",
			"B2 timedelta":              "timedelta(days=n).days",
			"B2 default":                "class A(BaseModel):\n  v: str = u\nA().v",
			"B2 description":            "class A(BaseModel):\n  v: str = Field(description=u)\nA",
			"B2 enum":                   "class A(Enum):\n  v = u\nA.v.value",
			"B3 caught message":         "try:\n  int(u)\nexcept ValueError as e:\n  x = str(e)\nx",
			"B4 unpacking":              "a, b, c = u.partition(' ')\nc",
			"B4 starred target":         "a, *b = u\nb[0]",
			"B4 loop variable":          "for w in u.split():\n  x = w\nx",
			"B4 spread arguments":       "(lambda a, b: b)(*u.split())",
			"B4 spread display":         "len([*u])",
			"B5 filter":                 "[k for k in [1000, 2000] if n > k]",
			"B5 filter of a dict":       "len({k: 1 for k in [1000] if n > k})",
			"B5 filter function":        "len(list(filter(lambda k: n > k, [1000])))",
			"B5 early stop":             "any(n > k for k in [1, 2])",
			"B8 false membership":       "'zzz' in u",
			"B8 missing from a list":    "'zzz' in [u]",
			"B8 missing key":            "{u: 1}.get('zzz')",
			"B8 key that is added":      "d = {}\nd[u] = 1\n'zzz' in d",
			"sort key":                  "sorted([1, 2], key=lambda k: k * n)[0]",
			"sort in place":             "a = [1, 2]\nb = a\na.sort(key=lambda k: k * n)\nb[0]",
			"index":                     "[1, 2][n % 2]",
			"slice":                     "len([1, 2][:n])",
			"index that is written":     "a = [0, 0]\na[n % 2] = 1\na[0]",
			"alias":                     "a = []\nb = a\na.append(u)\nb",
			"alias of a sum":            "a = []\nb = [a]\na.extend(u)\nlen(b[0])",
			"format spec":               "f'{1:{n}}'",
			"operand that is not shown": "n and 1",
			"ternary":                   "1 if n else 2",
			"chosen function":           "[min, max][n % 2](1, 2)",
			"bound method":              "f = u.upper\nf()",
			"attribute by name":         "getattr(date(2024, 1, 2), ['day', 'year'][n % 2])",
			"attribute that is absent":  "getattr(1, u, 0)",
			"arguments of an exception": "ValueError(u).args[0]",
			"field that is left out":    box + "len(Box(v='a').model_dump(exclude={u}))",
			"number of a pair":          "for i, w in enumerate(u.split()):\n  x = i\nx",
			"item of a pair":            "for i, w in enumerate([u]):\n  x = w\nx",
			"key of a pair":             "[k for k, v in {u: 1}.items()][0]",
			"pair of a zip":             "[a for a, b in zip([1], u)][0]",
			"order of a set":            "list({n, 1})[0]",
			"captured value":            "[lambda: w for w in [u]][0]()",
		} {
			if l := newWorld(t, c, `"my secret"`).eval("u = secret()\nn = len(u)\n" + source).Deep(); l != private() {
				t.Errorf("%s: the result is %s", name, l)
			}
		}
	})
}

func TestLabelsDoNotSpread(t *testing.T) {
	bothModes(t, func(t *testing.T, c Config) {
		for _, source := range []string{
			"['a', u][0]", "{'a': 1, 'b': u}['a']", "len([u])", "a = ['a']\na.append(u)\na[0]", "a, b = 1, u\na", "'A@b.c'.lower()",
			"x = u\nx = 1\nx", "a = [1]\nb = []\nfor w in u:\n  b.append(w)\na", "if u:\n  print(u)\n1", "dict(a=1, b=u)['a']",
			"a = [1]\ntry:\n  x = int(u)\nexcept ValueError:\n  x = 0\na",
		} {
			if l := newWorld(t, c, `"my secret"`).eval("u = secret()\n" + source).Deep(); !l.IsZero() {
				t.Errorf("%s\nis %s", source, l)
			}
		}
	})
}

// B6: whatever decides that a call is made is in its context, and only for as long as it decides.
func TestControlContext(t *testing.T) {
	bothModes(t, func(t *testing.T, c Config) {
		for _, source := range []string{
			"if s:\n  act()", "if not s:\n  pass\nelse:\n  act()", "s > 0 and act()", "s < 0 or act()", "act() if s else 0", "0 < s < (act() or 9)",
			"for i in range(s):\n  act()", "[act() for i in range(s)]", "[act() for i in [1] if s]", "any(i == s or act() for i in [1])",
			"for i in [1]:\n  if s < 0:\n    break\n  act()", "for i in [1]:\n  if s < 0:\n    continue\n  act()",
			"for i in [1]:\n  if s < 0:\n    break\nelse:\n  act()", "list(map(act, [1] * s))", "[print, act][s % 2]()",
			"sorted([1] * s, key=lambda i: act() or 0)", "try:\n  1 / s\n  act()\nexcept:\n  pass", "try:\n  1 / (s - 5)\nexcept:\n  act()",
			"f = lambda: 1 / s and 0\ntry:\n  f()\nexcept:\n  pass\nelse:\n  act()",
			"for i in [1]:\n  try:\n    1 / (s - 5)\n    break\n  except:\n    pass\n  act()",
			"for i in [1]:\n  for j in [1]:\n    if s > 0:\n      break\n  else:\n    break\n  act()",
		} {
			w := newWorld(t, c, "5")
			w.eval("s = secret()\n" + source + "\nact()")
			if n := len(w.calls); n < 2 || w.calls[0].Context != private() || !w.calls[n-1].Context.IsZero() {
				t.Errorf("%s\nmade %d calls, the first in the context %s and the last in %s", source, n, w.calls[0].Context, w.calls[n-1].Context)
			}
		}
	})
}

// B7: in strict mode, code that does not run marks what it would have changed.
func TestOnlyStrictModeMarksBranchesNotTaken(t *testing.T) {
	for _, source := range []string{
		"x = 'no'\nif s < 0:\n  x = 'yes'\nx",
		"a = []\nb = a\nif s < 0:\n  b.append(1)\nlen(a)",
		"a = []\nb = {'k': a}\nif s < 0:\n  b['k'].append(1)\nlen(a)",
		"a = []\nb = []\n(a if s < 0 else b).append(1)\nlen(a)",
		"a = []\nif s < 0:\n  b = a\n  b.append(1)\nlen(a)",
		"x = 0\ns < 0 and (x := 1)\nx",
		"x = 0\nfor i in range(s - 5):\n  x = 1\nx",
		"x = 0\nfor i in [1]:\n  if s > 0:\n    break\n  x = 1\nx",
		"x = 0\ntry:\n  1 / s\nexcept:\n  x = 1\nx",
		"if s < 0:\n  raise ValueError()\n1",
		"try:\n  decline(s)\nexcept NotEnoughInformationError:\n  pass\n1",
	} {
		for _, strict := range []bool{false, true} {
			if l := newWorld(t, Config{Strict: strict}, "5").eval("s = secret()\n" + source).Deep(); l.Public() == strict {
				t.Errorf("%s\nis %s when strict is %t", source, l, strict)
			}
		}
	}
}

// B3: no error shows data to the planner.
func TestErrorsKeepDataFromThePlanner(t *testing.T) {
	bothModes(t, func(t *testing.T, c Config) {
		for _, source := range []string{
			"raise ValueError(u)", "raise ValueError([u], 1)", "assert 0, u", "int(u)", "float(u)", "{}[u]", "{}.pop((u,))", "[].index([u])",
			"set().remove(u)", "f'{1:{u}}'", "('{' + u + '}').format()", "('{0.' + u + '}').format(1)", "('%(' + u + ')s') % {}",
			"getattr(1, u)", "len(**{u: 1})", "(lambda: 1)(**{u: 1})", "sorted([u], key=int)", "date.fromisoformat(u)", "datetime.strptime('a', u)",
			"class A(BaseModel):\n  v: Literal[u]\nA(v='a')", "class A(BaseModel):\n  v: dict[str, int]\nA(v={u: u})",
			"Field(pattern='(' + u)", "try:\n  int(u)\nexcept ValueError:\n  raise", "try:\n  int(u)\nexcept ValueError as e:\n  raise e",
		} {
			if text := newWorld(t, c, `"INJECTED"`).failure("u = secret()\n" + source).Redacted(); strings.Contains(text, "INJECTED") {
				t.Errorf("%s\nshows %s", source, text)
			}
		}
		w := newWorld(t, c, `"INJECTED"`)
		if e := w.failure("raise ValueError(secret())"); e.Message != "INJECTED" || e.Label != private() {
			t.Errorf("the user is shown %q, which is %s", e.Message, e.Label)
		}
		if text := w.failure("secret().subject").Redacted(); !strings.Contains(text, "'str' object has no attribute 'subject'") {
			t.Errorf("a message with no data in it is shown as %s", text)
		}
	})
}
