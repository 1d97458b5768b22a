package caveat_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestOnlyBlockRulesApplyToAPlan(t *testing.T) {
	const harmless, asked, blocked = "ls", "git push origin main", "caveat approve 1"
	for _, c := range []struct {
		settings, command string
		plan, want        action.Decision
	}{
		{"", harmless, action.Allow, action.Allow},
		{"", asked, action.Allow, action.Warn},
		{"", blocked, action.Allow, action.Block},
		{"", harmless, action.Ask, action.Ask},
		{"", blocked, action.Ask, action.Block},
		{"", harmless, action.Block, action.Block},
		{"never_ask = true", asked, action.Allow, action.Warn},
		{"never_ask = true", harmless, action.Ask, action.Block},
		{`posture = "quarantine"`, asked, action.Allow, action.Block},
	} {
		p := gatetest.New(t)
		p.Write("../.caveat/config.toml", c.settings)
		v := p.Gate.Check(caveat.Event{Runtime: action.RuntimeShell, Command: c.command, Cwd: p.Project, Plan: &action.PlanRuling{Decision: c.plan}})
		if v.Decision != c.want || v.Receipt == "" {
			t.Errorf("%+v: got %s, receipt %q: %s", c, v.Decision, v.Receipt, v.Reason)
		}
	}
}

func TestInputCannotClaimAPlan(t *testing.T) {
	var event caveat.Event
	err := json.Unmarshal([]byte(`{"Plan":{"Decision":"allow"},"plan":{},"-":{}}`), &event, json.MatchCaseInsensitiveNames(true))
	if err != nil || event.Plan != nil {
		t.Errorf("got %v, %v", event.Plan, err)
	}
}
