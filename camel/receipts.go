package camel

import (
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/threat"
)

// A ticket follows one call through caveat's gate. Without a gate, it does nothing.
type ticket struct {
	gate    *caveat.Gate
	event   caveat.Event
	verdict caveat.Verdict
	// refusal is why the gate, by a rule or a fault of its own, stops the call.
	refusal string
}

func (a *Agent) event(kind string) caveat.Event {
	return caveat.Event{Kind: kind, Session: a.id, Actor: action.AdapterPlan, Adapter: action.AdapterPlan, Labelled: true}
}

func (a *Agent) ticket(tool Tool, arguments jsontext.Value) *ticket {
	a.calls++
	t := &ticket{gate: a.options.Gate, event: a.event("")}
	t.event.ID, t.event.Runtime = strconv.Itoa(a.calls), action.RuntimeSDK
	t.event.Server, t.event.Tool, t.event.Arguments = tool.Server, cmp.Or(tool.Remote, tool.Name), arguments
	if tool.Remote != "" {
		t.event.Runtime = action.RuntimeMCP
	}
	return t
}

// check tells the gate what policy has decided, and returns what the gate makes of that.
func (t *ticket) check(decision action.Decision, reason string) action.Decision {
	if t.gate == nil {
		return decision
	}
	t.event.Plan = &action.PlanRuling{Decision: decision}
	if reason != "" {
		t.event.Plan.Reason = "The plan's policy holds " + t.event.Tool + ": " + reason + "."
	}
	t.verdict = t.gate.Check(t.event)
	if !t.verdict.Decision.Proceeds() && (t.verdict.Rule != caveat.PlanRule || t.verdict.Err != nil) {
		t.refusal = t.verdict.Reason
	}
	return t.verdict.Decision
}

// answer records what the person said. A yes is a lease, which the call then spends.
func (t *ticket) answer(yes bool) {
	if t.verdict.Approval == "" {
		return // there is no gate, or it only observes
	}
	if err := t.gate.Answer(t.verdict.Approval, yes); err != nil {
		t.refusal = "the answer could not be recorded: " + err.Error()
	} else if yes {
		if t.verdict = t.gate.Check(t.event); !t.verdict.Decision.Proceeds() {
			t.refusal = "the call changed while the question was open. " + t.verdict.Reason
		}
	}
}

// close records how a call ended, if the gate let it pass.
func (t *ticket) close(outcome action.Outcome, output jsontext.Value, failure error) {
	if !t.verdict.Decision.Proceeds() {
		return
	}
	result := t.event
	result.Kind, result.Outcome, result.Output = action.KindResult, outcome, output
	if failure != nil {
		result.Error = encode(failure.Error())
	}
	// The call has happened. If this cannot be written, the gate records the gap later.
	t.gate.Check(result)
}

func (a *Agent) notePrompt(prompt string) {
	if a.options.Gate != nil {
		event := a.event(action.KindPrompt)
		event.Text = prompt
		a.options.Gate.Check(event)
	}
}

func (a *Agent) signal(kind threat.Kind, tool, detail string) {
	signal := threat.Signal{Kind: kind, Tool: tool, Detail: detail}
	a.options.Threat.Record(signal)
	if a.options.Gate != nil && a.options.Threat != nil {
		// Collecting never changes a run, so nor does a failure to write this down. The report still has it.
		_ = a.options.Gate.Signal(a.event(""), signal)
	}
}
