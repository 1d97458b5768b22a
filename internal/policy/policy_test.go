package policy

import (
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
)

func TestDeveloper(t *testing.T) {
	profile, err := Parse("developer.cedar", Developer)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want action.Decision, category action.Category, traits ...action.Trait) {
		t.Helper()
		if rule, err := profile.Decide(&action.Action{Category: category, Traits: traits}); err != nil || rule.Decision != want {
			t.Errorf("%s %v: want %s, got %s, %v", category, traits, want, rule.Decision, err)
		}
	}
	for _, category := range action.Categories() {
		switch category {
		case action.Observation, action.Build, action.WorkspaceEdit:
			expect(action.Allow, category)
		case action.Unknown:
			expect(action.Warn, category)
		default:
			expect(action.Ask, category)
			expect(action.Allow, category, action.Local)
		}
		expect(action.Warn, category, action.Routine)
		expect(action.Ask, category, action.Local, action.WholeDatabase)
		expect(action.Ask, category, action.Routine, action.Credential)
		expect(action.Block, category, action.Local, action.Catastrophic)
		expect(action.Block, category, action.OwnGate, action.Unreadable)
	}
}

func TestAPolicyThatFailsLetsNothingThrough(t *testing.T) {
	profile, err := Parse("p", `@id("a") permit (principal, action, resource);
		@id("b") @decision("ask") forbid (principal, action, resource) when { context.misspelt };`)
	if err != nil {
		t.Fatal(err)
	}
	if rule, err := profile.Decide(&action.Action{Category: action.Build}); err == nil || !strings.Contains(err.Error(), "misspelt") || rule.Decision.Proceeds() {
		t.Errorf("got %q, %v", rule.Decision, err)
	}
}
