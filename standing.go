package caveat

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/receipt"
)

// governed says how the ledger must treat a judged call.
func governed(event *Event, body *receipt.Body, v *Verdict) ledger.Call {
	call := ledger.Call{Body: body, Marks: v.marks, HostAsks: event.HostAsks, BasePolicy: v.basePolicy, Waived: v.waived}
	call.Unasked = v.neverAsk != ""
	base := v.base
	call.Terms = func() receipt.Terms { return termsOf(base) }
	call.Budget, body.Quorum = v.budget, 0
	if base != nil && (base.Assured() || v.Posture == config.ExternalAssurance) {
		call.Assurance = base.Attest().Interval()
	}
	if v.Decision.Proceeds() {
		call.Pausable = !v.spends() || !v.managed
		return call
	}
	call.Quarantined = v.Posture == config.Quarantine
	// One person must not pause their way past a second approver, or past their organisation.
	call.Pausable = v.Approvers < 2 && !v.managed && !slices.ContainsFunc(v.Act.Actions, func(each action.Action) bool {
		return each.Has(action.OwnGate) || each.Has(action.Catastrophic)
	})
	if v.Decision == action.Ask && base.Enrolment() != nil {
		body.Quorum, call.HostAsks = v.Approvers, false
	} else if v.Decision == action.Ask && v.Approvers > 1 && !v.waived {
		body.Panel, call.HostAsks = receipt.NewPanel(v.Approvers, v.approvers, event.Actor), false
	}
	if call.HostAsks && body.Decision == action.Ask && len(event.Occasion) <= maxOccasion {
		body.Occasion = action.Exact(event.Occasion)
	}
	return call
}

// spends reports whether one of the wallet's caps counts the act.
func (v *Verdict) spends() bool { return len(v.budget.Spends) > 0 }

// maxOccasion is more than a host's time stamp takes.
const maxOccasion = 64

// RecordPolicy puts the policy, as it is now, on record as a change that a person made by a command.
// The reason says what they did, and must hold no secret. Other changes are recorded when a call first meets them.
func (g *Gate) RecordPolicy(reason string) error {
	if g.ledger == nil {
		return errors.New("the gate was opened read-only, so it records nothing")
	}
	batch := g.Batch()
	version := batch.regime("").version
	return g.ledger().RecordPolicy(version, termsOf(batch.base), reason)
}

func termsOf(base *policy.Policy) receipt.Terms {
	terms := receipt.Terms{Profile: base.Profile, Posture: base.Posture, Files: map[string]string{}}
	for _, layer := range base.Layers {
		for path, text := range layer.Files {
			terms.Files[layer.Rank.String()+" file "+action.Exact(path)] = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		}
	}
	return terms
}

// noteAgent remembers the agent that ran a hook. Prompts and held calls do this, since one of
// them comes before anything could be approved, and the usual call is spared the work.
func (g *Gate) noteAgent(event *Event) {
	if event.Program != "" {
		g.ledger().NoteAgent(event.Program)
	}
}
