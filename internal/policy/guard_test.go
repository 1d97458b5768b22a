package policy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"

	"github.com/caveat-gate/caveat/action"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func expression(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random,
			`context.system == "git"`, `context.system != "git"`, `"git" == context.system`, `context["system"] == "git"`,
			`context.system == "\u{67}it"`, `["git", "http"].contains(context.system)`, `[context.operation, "x"].contains(context.system)`,
			`context.target like "a*;"`, `context.target like "*"`, `context.target like "a\**"`, `context.target == "a;" /* || */`,
			`context.traits.contains("local")`, `context.traits.contains("local") == false`, `context.traits.containsAny(["local", "tag"])`,
			`context.traits.containsAny([])`, `context.traits.containsAny(["tag"]) != true`, `context.traits.isEmpty()`,
			`context.production`, `context.production == false`, `context has actor`, `context.params.contains("a=b")`,
			`action == Action::"build"`, `action in [Action::"build", Action::"payment"]`, `action in [action]`, `action != Action::"build"`,
			`principal == Agent::"x"`, `[Agent::"x"].contains(principal)`, `resource == Target::"a;"`, `[Target::"a;"].contains(resource)`, "true // false\n")
	}
	next := func() any { return expression(random, random.IntN(depth)) }
	form := pick(random, "%s && %s", "%s || %s", "%s && %s", "%s || %s", "(%s)", "!(%s)", "(%s) == (%s)", "(if %s then %s else %s)", "{a: %s}.a")
	parts := []any{next(), next(), next()}
	return fmt.Sprintf(form, parts[:strings.Count(form, "%s")]...)
}

// Guards, plans and partial contexts are shortcuts. Cedar, given everything, is the reference.
func TestShortcutsAgreeWithCedar(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := `@id("a;") forbid (` + pick(random, "principal", `principal == Agent::"x"`) + ", " +
			pick(random, "action", "action", `action == Action::"build"`, `action in [Action::"payment", Action::"build"]`) + ", " +
			pick(random, "resource", "resource", `resource == Target::"a;"`) + ")"
		for range random.IntN(3) {
			body := expression(random, random.IntN(5))
			text += pick(random, " when { "+body+" }", " when { "+body+" }", " unless { "+body+" }", " when { if "+body+" then false else true && context.production }")
		}
		text += ";"
		reference, err := cedar.NewPolicySetFromBytes("", []byte(text))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		p := &Policy{sources: []source{{rules: scan(&file{text: text})}}}
		for range 12 {
			r := &request{Question: &Question{Act: &action.Act{}, Actor: pick(random, "x", "y")}, production: pick(random, true, false), Action: &action.Action{
				Category: pick(random, action.Build, action.Unknown), System: pick(random, "git", "sql"), Operation: "sql", Target: pick(random, "a;", "a*", "b"),
				Traits: pick(random, nil, []action.Trait{action.Local}), Params: pick(random, nil, []string{"a=b"}),
			}}
			_, want := cedar.Authorize(reference, nil, r.cedar(^uint32(0)))
			if got, err := p.find(r); err != nil || len(got) != len(want.Reasons) {
				t.Fatalf("%s\non %+v: got %v, %v; want %v", text, r.Action, got, err, want)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(developerText)
	f.Add(`@a( forbid ( , action in [ , ) when { [ || ( "\`)
	f.Fuzz(func(t *testing.T, text string) {
		s := scan(&file{text: text})
		if list, err := cedar.NewPolicyListFromBytes("", []byte(text)); err == nil && len(list) != len(s.rules) {
			t.Errorf("Cedar finds %d policies, and the scan %d", len(list), len(s.rules))
		}
		s.validate()
	})
}

func manyRules(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "@id(\"rule-%d\") @why(\"Service %[1]d is shared.\")\n", i)
		fmt.Fprintf(&text, [...]string{
			`forbid (principal, action == Action::"deployment", resource) when { context.target like "*/service-%d/*" };`,
			`forbid (principal, action, resource) when { context.executable == "tool-%d" && context.operation == "run" };`,
			`permit (principal, action, resource) when { context.system == "http" && context.target like "api-%d.example.com/*" };`,
			`forbid (principal, action, resource) when { context.target like "*/private-%d/*" || context.subject == "root" };`,
		}[i%4]+"\n", i)
	}
	return text.String()
}

// BenchmarkFreshProcess is what a hook pays for policy, apart from the built-in profile's scan.
func BenchmarkFreshProcess(b *testing.B) {
	for _, count := range []int{0, 200} {
		b.Run(fmt.Sprint(count, " rules"), func(b *testing.B) {
			l, root := world(b, map[string]string{"user/policies/a.cedar": manyRules(count)})
			l.Base()
			l.Remember()
			b.ReportAllocs()
			for b.Loop() {
				l.layers = nil
				decide(b, l.In(l.Base(), root), action.Action{Category: action.Observation, System: "filesystem", Target: "/a"})
			}
		})
	}
}
