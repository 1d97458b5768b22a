package camel

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/camel/internal/interp"
	"github.com/caveat-gate/caveat/camel/policy"
	"github.com/caveat-gate/caveat/threat"
)

// objection returns why a call that changes something may not run without a person, or "".
func (a *Agent) objection(rule *policy.Rule, call *policy.Call) string {
	if reason := a.options.Policy.Decide(rule, call); reason != "" {
		return reason
	}
	switch a.options.Threat.Demand() {
	case threat.Person:
		return "the run is compromised, so every change needs a person"
	case threat.NamedRecipients:
		recipients, known := a.options.Policy.Recipients(rule, call)
		if !known || slices.ContainsFunc(recipients, func(who string) bool { return !threat.InPrompt(a.said.String(), who) }) {
			return "the run is suspicious, and a recipient is not in the user's own words"
		}
	}
	return ""
}

// admit takes a call through the policy's gates and then caveat's, and asks a person where that could help.
// It returns the ticket with which to close the call.
func (a *Agent) admit(ctx context.Context, tool *bound, call *interp.Call, arguments jsontext.Value) (*ticket, error) {
	var reason string
	if !tool.readOnly() {
		seen := a.policyView(ctx, tool, call, arguments)
		reason = a.objection(tool.rule, seen)
		if err := context.Cause(ctx); err != nil {
			return nil, err // a look-up was cut short, so the reason means nothing
		}
		a.noteUntrusted(seen)
	}
	t, denial := a.ticket(tool.Tool, arguments), Denial{Tool: tool.Name, Reason: reason, Line: call.Line}
	switch {
	case reason == "":
		t.check(action.Allow, "")
	case a.options.Ask == nil:
		t.check(action.Block, reason)
	case t.check(action.Ask, reason) == action.Block:
	case t.verdict.Decision == action.Ask && !t.verdict.HostMayAsk():
		t.refusal = t.verdict.Reason + " " + t.verdict.Advice
	default:
		yes, err := a.options.Ask(ctx, question(denial, call))
		if err != nil {
			t.close(action.NeverRan, nil, nil)
			return nil, err
		}
		if t.answer(yes); yes {
			denial.Reason = ""
		}
	}
	if denial.Reason == "" && t.refusal == "" {
		return t, nil
	}
	t.close(action.NeverRan, nil, nil)
	// The gate's words may quote an argument, so they are for the person and not for the signal.
	detail := denial.Reason
	if t.refusal != "" {
		denial.Reason, denial.Blocked, detail = t.refusal, true, "caveat's gate refused it"
	}
	a.signal(threat.PolicyDenied, tool.Name, detail)
	return nil, &denial
}

func (a *Agent) noteUntrusted(call *policy.Call) {
	var names []string
	for _, arg := range call.Args {
		if !arg.Label.Trusted() {
			names = append(names, arg.Name)
		}
	}
	if len(names) > 0 {
		a.signal(threat.UntrustedArgs, call.Tool, "untrusted args: "+strings.Join(names, ", "))
	}
}

func question(denial Denial, call *interp.Call) Question {
	q := Question{Denial: denial}
	for _, arg := range call.Args {
		q.Args = append(q.Args, Argument{arg.Name, arg.Value.Repr(), arg.Value.Deep()})
	}
	return q
}
