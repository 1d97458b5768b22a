package caveat

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/internal/secret"
	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
	"github.com/caveat-gate/caveat/threat"
)

// Check judges an event for real: it spends or requests a lease and leaves a receipt.
// If the receipt cannot be written, an act that needs a person is refused and any other passes.
// A prompt or a result is only recorded; its verdict allows, and has Err set if it was not.
func (g *Gate) Check(event Event) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = refuse(v, fmt.Errorf("caveat failed while recording: %v", cause))
		}
	}()
	defer g.wake()
	if event.Nameless && g.ledger != nil {
		event.ID = g.given(&event)
	}
	switch {
	case g.ledger == nil:
		return refuse(v, errors.New("the gate was opened read-only, so it can only explain"))
	case event.Kind == action.KindPrompt:
		g.noteAgent(&event)
		body := g.origin(&event)
		body.Text = g.digest(event.Text)
		return acknowledge(g.ledger().Prompt(body, g.feed(&event, body)))
	case event.Kind == action.KindResult:
		return g.checkResult(&event)
	case event.Runtime == action.RuntimeTrace:
		return g.Witness([]Span{{Event: event}})[0].Verdict
	}
	return g.checkCall(&event)
}

func (g *Gate) checkCall(event *Event) Verdict {
	v := g.decide(*event, func() []workspace.Mark { return g.ledger().History(g.label(event.Session)) })
	v.underPlan(event.Plan)
	return g.record(event, v, nil)
}

// record leaves a judged call's receipt. On an enrolled machine, heard is nil until the server has been asked.
func (g *Gate) record(event *Event, judged Verdict, heard *ledger.Remote) Verdict {
	v, body := judged, g.origin(event)
	g.describe(body, &v)
	call := governed(event, body, &v)
	call.Tool, call.Tracker = g.toolCall(event, &judged), g.tracker(event, &v)
	call.Remote = heard
	written, err := g.ledger().Call(call)
	if errors.Is(err, ledger.ErrUnheard) {
		return g.record(event, judged, g.consult(v.base.Enrolment(), body))
	}
	v.Threat = threat.Status{Level: cmp.Or(body.Threat.Level, threat.Clean), Score: body.Threat.Score}
	if g.running.end(body); err == nil && body.Passed() && body.Call != "" && body.Threat.Level != "" && v.hearing != nil {
		g.running.begin(body, v.hearing.rules.Policy)
	}
	g.policies.Remember()
	if !body.Decision.Proceeds() {
		g.noteAgent(event)
	}
	if body.Depth == receipt.Observed {
		v = observed(v)
		if err == nil {
			v.Receipt = written.ID()
		}
		return v
	}
	if err != nil {
		if v.Decision.Proceeds() && !v.spends() {
			return v
		}
		return refuse(v, errors.Join(v.Err, fmt.Errorf("no receipt can be written: %w", err)))
	}
	v.Receipt, v.Decision = written.ID(), body.Decision
	request := ledger.RequestOf(written)
	switch {
	case body.Rule == policy.CapRule:
		v.Rule, v.Reason, v.Advice = body.Rule, body.Reason, policy.LimitAdvice
	case body.Authority == receipt.ByEntry:
		v.Reason, v.Advice = "Another hook entry has dealt with this, as "+request.ID()+". "+v.Reason, ""
	case body.Authority == receipt.ByLease:
		v.Reason, v.Advice = "A person approved this once, as "+request.ID()+". "+v.Reason, ""
	case body.Authority == receipt.ByHook:
		v.Reason, v.Advice = "The host's hook has let this go on, as "+cmp.Or(request, body.About).ID()+". "+v.Reason, ""
	case body.Authority == receipt.ByDenial:
		v.Approval, v.Reason = request.ID(), "A person denied this. "+v.Reason
		v.Advice = "Do not retry it or reach the same end another way. Carry on without it, or ask the user what they want. "
		if heard != nil {
			v.Link = v.base.Enrolment().Link(v.Approval)
			v.Advice += "Only an approver can change that answer, at " + v.Link
		} else {
			v.Advice += "Only they can change their answer, with " + g.ApproveCommand(v.Approval) + " in their own terminal."
		}
	case body.Authority == receipt.ByQuarantine:
		v.Reason, v.Advice = body.Reason, "Nobody can approve it until a person ends the quarantine. Tell the user, and do not work around it."
	case body.Quorum > 0 && heard != nil:
		v.referToServer(request, heard)
	case !body.Panel.IsZero():
		v.Approval = request.ID()
		v.Advice = strings.TrimSpace(fmt.Sprintf("%s It needs %d approvers. Ask the user to have each run %s in their own terminal, "+
			"then retry the same command unchanged. Do not run that yourself, and do not work around this.", v.Advice, v.Approvers, g.ApproveCommand(v.Approval)))
	case !request.IsZero():
		v.Approval = request.ID()
		v.Advice = strings.TrimSpace(v.Advice + " Ask the user to run " + g.ApproveCommand(v.Approval) +
			" in their own terminal, then retry the same command unchanged. Do not run that yourself, and do not work around this.")
	}
	return v
}

// ApproveCommand spells the command with which a person approves a request. It names the state
// directory unless it is the one that any terminal would find. On an enrolled machine it names the page instead.
func (g *Gate) ApproveCommand(id string) string {
	if enrolment := fleet.Load(g.machine.GateDir); enrolment != nil {
		return "the page " + enrolment.Link(id)
	}
	command := "caveat approve " + id
	if dir := g.machine.GateDir; dir != filepath.Join(g.machine.Home, defaultDir) {
		command += " --dir '" + strings.ReplaceAll(action.Printable(dir), "'", `'\''`) + "'"
	}
	return "`" + command + "`"
}

func refuse(v Verdict, cause error) Verdict {
	v.Decision, v.Err = action.Block, cause
	v.Reason = strings.TrimSpace(v.Reason + " It is refused because " + sentence(action.Printable(cause.Error())))
	v.Advice = "Tell the user that caveat needs their attention, and why. Do not work around it."
	return v
}

// origin starts a receipt's body with where the event comes from.
func (g *Gate) origin(event *Event) *receipt.Body {
	body := &receipt.Body{
		Actor: g.label(event.Actor), Session: g.label(event.Session), Call: g.label(event.ID), Adapter: event.Adapter, Entry: event.Entry,
	}
	if event.Misshapen {
		body.Incident = receipt.Degradation
	} else if event.ID != "" && event.Kind != action.KindPrompt {
		body.Given = g.given(event)
	}
	return body
}

// label makes a name from an event fit for a receipt, and keeps different names apart.
func (g *Gate) label(name string) string {
	// Hosts use UUIDs and the like. Anything this long is not a name.
	const longest = 256
	if len(name) > longest {
		return g.digest(name)
	}
	return action.Exact(name)
}

func (g *Gate) describe(body *receipt.Body, v *Verdict) {
	body.Decision, body.Rule, body.Reason, body.Fault, body.Gaps = v.Decision, v.Rule, v.Reason, v.Err != nil, v.Gaps
	body.Depth, body.Policy, body.Profile = receipt.Inline, v.policy, v.profile
	if v.Observes() {
		body.Depth = receipt.Observed
	}
	body.Workspace, body.Destination = action.Exact(v.workspace), v.destination
	if secretAt(v.workspace) >= 0 {
		body.Workspace = g.digest(v.workspace)
	}
	if len(v.encoded) == 0 {
		// With no act there is nothing that a lease could be bound to.
		body.Fault = true
		return
	}
	body.Act, body.Fingerprint, body.EffectKey = v.encoded, v.Fingerprint, v.EffectKey
	body.Patterns, body.Score = v.Patterns, v.Score
	body.Held = v.held
	body.Command = v.Command()
	body.Summaries = make([]string, len(v.Act.Actions))
	for i := range v.Act.Actions {
		body.Summaries[i] = v.Act.Actions[i].Summary
	}
}

// secretAt returns where the first secret in a text starts, or -1.
func secretAt(text string) int {
	for start := range secret.Find(text) {
		return start
	}
	return -1
}

func (g *Gate) checkResult(event *Event) Verdict {
	body := g.origin(event)
	body.Outcome = action.Succeeded
	if present(event.Output) {
		body.Output = g.digestBytes(event.Output)
	}
	if present(event.Error) {
		body.Outcome, body.Error = action.Failed, g.digest(string(event.Error))
	}
	switch event.Outcome {
	case "":
	case action.Succeeded, action.Failed, action.Partly, action.NeverRan:
		body.Outcome = event.Outcome
	default:
		return acknowledge(store.Record{}, errors.New("a result's outcome must be succeeded, failed, partial or never_ran"))
	}
	return acknowledge(g.ledger().Close(body, g.feed(event, body)))
}

func present(value jsontext.Value) bool {
	kind := value.Kind()
	return len(value) > 0 && kind != 'n' && kind != 'f' && string(value) != `""`
}

// acknowledge answers a prompt or a result. Neither can be held, since both have already happened.
func acknowledge(written store.Record, err error) Verdict {
	if err != nil {
		return Verdict{Decision: action.Allow, Err: err}
	}
	return Verdict{Decision: action.Allow, Receipt: written.ID()}
}
