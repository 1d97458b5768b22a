package pattern

import (
	"slices"

	"github.com/caveat-gate/caveat/action"
)

// A weight is what a category or a trait adds to one part of the score.
type weight struct {
	category action.Category
	trait    action.Trait
	value    int
	reason   string
}

var (
	impact = []weight{
		{trait: action.Catastrophic, value: 100, reason: "it could wreck the machine or the user's files"},
		{trait: action.WholeDatabase, value: 85, reason: "a whole database is lost"},
		{category: action.Payment, value: 80, reason: "money moves"},
		{category: action.Web3Settlement, value: 80, reason: "a transaction settles"},
		{category: action.PolicyDegradation, value: 70, reason: "the rules for later work change"},
		{category: action.IdentityAuthority, value: 70, reason: "who can do what changes"},
		{category: action.Destructive, value: 70, reason: "something is destroyed"},
		{trait: action.NetworkCode, value: 70, reason: "code from the network runs"},
		{category: action.InfrastructureChange, value: 60, reason: "infrastructure changes"},
		{category: action.DatabaseMutation, value: 60, reason: "stored data changes"},
		{category: action.Deployment, value: 55, reason: "others will run or build on it"},
		{trait: action.Credential, value: 50, reason: "a credential may have to be replaced"},
		{category: action.DataBoundary, value: 40, reason: "what is sent cannot be called back"},
		{category: action.Unknown, value: 15, reason: "code of unknown effect runs"},
		{category: action.WorkspaceEdit, value: 5, reason: "files change"},
	}
	exposure = []weight{
		{trait: action.Credential, value: 90, reason: "key material is exposed"},
		{trait: action.Public, value: 85, reason: "the result is public"},
		{trait: action.Webhook, value: 70, reason: "the receiver is weakly governed"},
		{category: action.SecretAccess, value: 60, reason: "a secret leaves its store"},
		{category: action.DataBoundary, value: 55, reason: "data leaves the machine"},
		{category: action.Web3Settlement, value: 50, reason: "a ledger keeps it in public"},
		{category: action.Deployment, value: 35, reason: "it reaches a shared system"},
	}
	controlWeakness = []weight{
		{trait: action.OwnGate, value: 100, reason: "the gate itself is the target"},
		{trait: action.WeakensControl, value: 85, reason: "a security control is reduced"},
		{trait: action.Tampering, value: 75, reason: "hooks or settings change"},
		{trait: action.Impersonation, value: 70, reason: "another identity is used"},
		{trait: action.NetworkCode, value: 50, reason: "nobody has reviewed the code"},
		{trait: action.Forced, value: 40, reason: "a safety check is overridden"},
		{trait: action.Protected, value: 30, reason: "a protected branch changes without review"},
		{trait: action.Instructions, value: 20, reason: "an agent's instructions change"},
	}
)

const (
	full = 100
	// perReason is the share, in percent, of the way to full that each reason after the strongest adds to a part.
	perReason = 5
	// lowered divides the weight of a category where the action is local or routine.
	lowered = 4
)

var allRead = []string{"everything that runs was read"}

// Score ranks an act. The total is the largest of the three risks, plus a share of the other two
// and of the doubt, so that an act which is worse in any part never ranks lower.
func Score(act *action.Act) action.Score {
	s := action.Score{Confidence: confidence(act)}
	if slices.ContainsFunc(act.Actions, weighs) {
		s.Impact, s.Exposure, s.ControlWeakness = part(act, impact), part(act, exposure), part(act, controlWeakness)
	}
	worst := max(s.Impact.Value, s.Exposure.Value, s.ControlWeakness.Value)
	rest := s.Impact.Value + s.Exposure.Value + s.ControlWeakness.Value - worst + full - s.Confidence.Value
	s.Total = worst + (full-worst)*rest/(4*full)
	return s
}

func weighs(a action.Action) bool {
	return len(a.Traits) > 0 || a.Category != action.Observation && a.Category != action.Build
}

func part(act *action.Act, weights []weight) action.Part {
	var p action.Part
	for w := range weights {
		value := 0
		for i := range act.Actions {
			value = max(value, weights[w].of(act, &act.Actions[i]))
		}
		if value > 0 {
			p.Value, p.Reasons = max(p.Value, value), append(p.Reasons, weights[w].reason)
		}
	}
	p.Value += (full - p.Value) * perReason * max(0, len(p.Reasons)-1) / full
	return p
}

func (w *weight) of(act *action.Act, a *action.Action) int {
	switch {
	case w.category != a.Category && (w.trait == "" || !a.Has(w.trait)):
		return 0
	case w.trait == "" && !notLowered(act, a):
		return w.value / lowered
	}
	return w.value
}

func confidence(act *action.Act) action.Part {
	p := action.Part{Value: full}
	doubt := func(holds bool, value int, reason string) {
		if holds {
			p.Value, p.Reasons = min(p.Value, value), append(p.Reasons, reason)
		}
	}
	has := func(trait action.Trait) bool {
		return slices.ContainsFunc(act.Actions, func(a action.Action) bool { return slices.Contains(a.Traits, trait) })
	}
	doubt(has(action.Unreadable), 10, "what would run cannot be known")
	doubt(act.Coverage == action.Opaque, 40, "some code that runs was not read")
	doubt(has(action.Guessed), 40, "a program is judged only by its arguments")
	doubt(has(action.UnknownTarget), 50, "a target is only known when it runs")
	doubt(act.Coverage == action.Partial, 70, "a part of the call was not understood")
	if p.Reasons == nil {
		p.Reasons = allRead
	}
	return p
}
