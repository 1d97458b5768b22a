package caveat

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// PlanRule stands for the rule of a call that its plan's own policy held.
const PlanRule = "plan-policy"

// underPlan joins the profile's verdict with that of a plan's policy, which knows where each argument
// came from. The profile's refusals stand. Its questions are the plan's to answer.
func (v *Verdict) underPlan(plan *action.PlanRuling) {
	if plan == nil || v.Err != nil || v.Decision == action.Block && v.neverAsk == "" {
		return
	}
	if plan.Decision.Proceeds() {
		if v.waived = !v.Decision.Proceeds() && v.base.Enrolment() == nil; v.waived {
			// It reaches the ledger as a question, so that a quarantine still stops it.
			v.Decision, v.Reason, v.Advice = action.Ask, strings.TrimSuffix(v.Reason, neverAsks), ""
		}
		return
	}
	v.Decision, v.Rule, v.Reason, v.Advice = plan.Decision, PlanRule, plan.Reason, ""
	if v.base.NeverAsk() != "" || v.neverAsk != "" {
		v.Decision = action.Block
	}
	for i := range v.Act.Actions {
		if !slices.Contains(v.held, i) && v.Act.Actions[i].Category != action.Observation {
			v.held = append(v.held, i)
		}
	}
	slices.Sort(v.held)
}

// Answer records what a person said to the request that a verdict names as its Approval. After a yes,
// the same event passes [Gate.Check] once. The caller vouches that a person, and no agent, said it.
func (g *Gate) Answer(approval string, yes bool) error {
	entry, err := g.ledger().Request(approval)
	if err != nil {
		return err
	}
	if !yes {
		return g.ledger().Deny(entry.Request)
	}
	_, err = g.ledger().Approve(entry.Request, false)
	return err
}
