package caveat

import (
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/workspace"
)

type judge struct{}

// decide normalises an event and applies policy. It never panics and never fails open.
// history may be nil.
func (g *Gate) decide(event Event, history func() []workspace.Mark) Verdict {
	v := Verdict{Decision: action.Allow, policy: "scaffold", workspace: event.Cwd}
	v.Act = action.Act{
		Schema: action.Schema, Runtime: event.Runtime, Coverage: action.Opaque,
		Flow:    action.Step{Op: action.OpCall, Args: strings.Fields(event.Command)},
		Actions: []action.Action{{Category: action.Unknown, Operation: "run", System: "process"}},
	}
	if strings.HasPrefix(event.Command, "git push") {
		v.Decision, v.Reason = action.Ask, "This pushes."
	}
	v.encoded, v.Err = v.Act.Encode()
	v.Fingerprint, v.EffectKey = action.Fingerprint(v.encoded), v.Act.EffectKey()
	return v
}
