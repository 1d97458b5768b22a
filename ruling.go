package caveat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/policy"
)

const neverAsks = " It needs a person, and caveat is set never to ask."

// apply gives the verdict the strictest rule over its actions, and says why.
func (v *Verdict) apply(rules regime, question *policy.Question) error {
	rulings, err := rules.Decide(question)
	if err != nil {
		return err
	}
	v.policy, v.Posture, v.Approvers = rules.version, rules.Posture, 1
	v.budget = rules.Budget(question)
	v.profile = rules.Profile
	deciding := 0
	for i := range rulings {
		// Where one rule holds several actions, the one that does something is the one to name.
		if rulings[i].Outranks(rulings[deciding].Finding) ||
			rulings[i].Rule == rulings[deciding].Rule && v.actionAt(deciding).Category == action.Observation && v.actionAt(i).Category != action.Observation {
			deciding = i
		}
		v.Approvers = max(v.Approvers, rulings[i].Approvers())
		if i < len(v.Act.Actions) && !rulings[i].Decision.Proceeds() {
			v.held = append(v.held, i)
		}
	}
	v.ruling = &rulings[deciding]
	v.Decision, v.Rule, v.Advice, v.destination = v.ruling.Decision, v.ruling.ID, v.ruling.Instead, v.actionAt(deciding).Target
	v.Reason = v.reason(rulings, deciding)
	if v.ruling.Err != nil {
		*v = refuse(*v, fmt.Errorf("the policy is broken: %w", v.ruling.Err))
	} else if v.Decision == action.Ask && rules.NeverAsk() != "" {
		v.Decision, v.neverAsk = action.Block, rules.NeverAsk()
		v.Reason += neverAsks
		v.Advice = strings.TrimSpace(v.Advice + " Carry on without it and say so in your report. Do not work around this.")
	}
	return nil
}

// unlistedAction stands for an action that the act leaves out, whose own text may hold a secret.
var unlistedAction = action.Action{Category: action.Observation, Summary: "does more than can be listed, and a rule holds part of that"}

func (v *Verdict) actionAt(index int) *action.Action {
	if index < len(v.Act.Actions) {
		return &v.Act.Actions[index]
	}
	return &unlistedAction
}

func (v *Verdict) reason(rulings []policy.Ruling, deciding int) string {
	rule := &rulings[deciding]
	if rule.Decision == action.Allow {
		return "Nothing here needs a person."
	}
	cause, why := phrase(v.actionAt(deciding)), rule.Why
	if why == "" && !rule.BuiltIn && !rule.Permit {
		why = "The rule " + rule.ID + " applies to it."
	}
	// One approval releases the whole act, so the question names the other held actions too.
	var others []string
	for i := range v.Act.Actions {
		each := &v.Act.Actions[i]
		if !rulings[i].Decision.Proceeds() && phrase(each) != cause && !slices.Contains(others, phrase(each)) &&
			(rulings[i].ID != "opaque" || each.Category != action.Observation) {
			others = append(others, phrase(each))
		}
	}
	reason := strings.TrimSpace("This " + cause + ". " + why)
	if len(others) > 0 {
		const most = 3 // what still reads as a line or two
		reason += " It also " + strings.Join(others[:min(len(others), most)], "; and ")
		if len(others) > most {
			reason += fmt.Sprintf("; and does %d more such things", len(others)-most)
		}
		reason += "."
	}
	return reason
}

func phrase(a *action.Action) string {
	text := a.Summary
	if text == "" && a.System == "http" && a.Category == action.Observation && a.Target != "" {
		text = "fetches " + a.Target
	} else if text == "" {
		text = strings.TrimSpace("runs " + a.Executable)
		if a.Target != "" {
			text += " on " + a.Target
		}
	}
	if a.Subject != "" {
		text += ", as " + a.Subject
	}
	return text
}

// sentence ends text with a full stop, unless it is a question.
func sentence(text string) string {
	if strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// RuleSource says where the rule that decided lives, or returns "" if none did.
func (v *Verdict) RuleSource() string {
	if v.ruling == nil {
		return ""
	}
	return v.ruling.Source
}

// Remedies tell a person how to change the decision.
func (v *Verdict) Remedies() []string {
	if v.ruling == nil {
		return nil
	}
	remedies := v.ruling.Remedies()
	if v.neverAsk != "" {
		remedies = slices.Insert(remedies, 0, "To be asked instead, remove never_ask at "+v.neverAsk+".")
	}
	return remedies
}
