package caveat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/internal/provenance"
	"github.com/caveat-gate/caveat/internal/session"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
	"github.com/caveat-gate/caveat/threat"
)

// A hearing is what it takes to put a judged call to policy again, once its session is known.
type hearing struct {
	rules    regime
	question policy.Question
	trace    *call.Trace
}

// tracker joins a call with its session's threat state, unless that is off. Judging it changes v and the call.
func (g *Gate) tracker(event *Event, v *Verdict) *ledger.Tracker {
	if v.hearing == nil {
		if mode, scale := g.policies.Base().Threat(); mode != threat.Off {
			return &ledger.Tracker{Scale: scale}
		}
		return nil
	}
	mode, scale := v.hearing.rules.Threat()
	if mode == threat.Off {
		return nil
	}
	if event.Labelled || event.Plan != nil {
		return &ledger.Tracker{Scale: scale}
	}
	unaware := *v
	subject := provenance.NewCall(event, &v.Act, v.hearing.trace)
	return &ledger.Tracker{Scale: scale, Judge: func(recorded *ledger.Call, scene ledger.Scene) bool {
		body := recorded.Body
		found := subject.Assess(scene.State, v.hearing.rules.Profile == config.Autonomous, scene.Offset)
		aware := unaware.rehear(scene.Status, found.Traced)
		body.Threat = receipt.Threat{Returns: string(found.Returns), Source: found.Source}
		why := aware.explain(subject, found, scene, &body.Threat)
		if mode != threat.Enforce {
			return false
		}
		if *v = aware; !v.Decision.Proceeds() {
			v.Reason, body.Command = v.Reason+why, v.Command()
		}
		body.Decision, body.Rule, body.Reason, body.Held, body.Fault = v.Decision, v.Rule, v.Reason, v.held, v.Err != nil
		// The destination stays as it was, since a lease is bound to it.
		body.Panel = receipt.Panel{}
		again := governed(event, body, v)
		recorded.HostAsks, recorded.Pausable, recorded.Quarantined, recorded.Unasked = again.HostAsks, again.Pausable, again.Quarantined, again.Unasked
		return found.Approved
	}}
}

// rehear returns the verdict that policy gives when it knows the session's state and where the targets came from.
func (v Verdict) rehear(status threat.Status, traced []provenance.Traced) Verdict {
	bare := func(each provenance.Traced) bool { return each.Origin == provenance.None && len(each.Signals) == 0 }
	// The built-in profiles make nothing of a call with no target in a clean session, so it is spared a second hearing.
	if status.Score == 0 && len(v.hearing.rules.Layers) == 0 && !slices.ContainsFunc(traced, func(each provenance.Traced) bool { return !bare(each) }) {
		return v
	}
	question := v.hearing.question
	question.Threat, question.Traced = status, traced
	v.held, v.neverAsk, v.Err = nil, "", nil
	if err := v.apply(v.hearing.rules, &question); err != nil {
		return refuse(v, err)
	}
	return v
}

// explain puts the findings about the held actions in a receipt, and returns them as sentences for the question.
func (v *Verdict) explain(subject *provenance.Call, found *provenance.Assessment, scene ledger.Scene, into *receipt.Threat) string {
	const mostSaid, mostRaised = 3, 8
	doubt := func(key fmt.Stringer) {
		if !slices.Contains(into.Doubts, key.String()) {
			into.Doubts = append(into.Doubts, key.String())
		}
	}
	if v.Decision.Proceeds() {
		for _, key := range found.Plants {
			doubt(key)
		}
		return ""
	}
	held := slices.DeleteFunc(slices.Clone(found.Findings), func(f provenance.Finding) bool { return !slices.Contains(v.held, f.Action) })
	// Signals come before mere mentions.
	slices.SortStableFunc(held, func(a, b provenance.Finding) int { return min(len(b.Kind), 1) - min(len(a.Kind), 1) })
	autonomous := v.hearing.rules.Profile == config.Autonomous
	var said []string
	for i, f := range held {
		doubt(f.Key)
		// Under the other profiles a question needs no excuse, and a link that is only followed is no signal.
		if i >= mostRaised || f.Source == provenance.Nowhere && f.Kind == "" && !autonomous && !scene.State.Has(session.Partial) {
			continue
		}
		if f.Source != provenance.Nowhere {
			f.Detail += scene.Name(f.Source)
		}
		if f.Kind != "" && (f.Kind != threat.UntrustedLink || autonomous) {
			signal := threat.Signal{Kind: f.Kind, Tool: subject.Tool(f.Action), Detail: strings.ToLower(f.Detail[:1]) + f.Detail[1:]}
			into.Signals = append(into.Signals, receipt.Signal{Signal: signal, Key: f.Key.String()})
		}
		if sentence := " " + f.Detail + "."; len(said) < mostSaid && !slices.Contains(said, sentence) {
			said = append(said, sentence)
		}
	}
	vouched := func(index int) bool {
		return index < len(found.Traced) && (found.Traced[index].Origin == provenance.Record || found.Traced[index].Origin == provenance.Party)
	}
	if autonomous && scene.Status.Level == threat.Suspicious && slices.ContainsFunc(v.held, vouched) {
		said = append(said, " The session is suspicious, so only what the user named passes; `caveat threat` says why.")
	}
	return strings.Join(said, "")
}

// feed reads a prompt or a result for its session's threat state. It returns nil where there is none.
func (g *Gate) feed(event *Event, body *receipt.Body) *ledger.Feed {
	if body.Session == "" {
		return nil
	}
	call, remembered := g.running.end(body)
	rules := call.rules
	if !remembered {
		if rules = g.policies.Base(); event.Cwd != "" {
			rules = g.policies.In(rules, workspace.New(g.machine).Root(event.Cwd))
		}
	}
	mode, scale := rules.Threat()
	if mode == threat.Off {
		return nil
	}
	feed, keyed, deep := &ledger.Feed{Scale: scale}, g.ledger().Keyed(body.Session), rules.Profile == config.Autonomous
	switch {
	case event.Labelled || event.Delegated:
	case event.Kind == action.KindPrompt:
		feed.Reading = provenance.ReadPrompt(keyed, event.Text, deep)
	case present(event.Output) || present(event.Error):
		returns, source := provenance.Returns(call.threat.Returns), call.threat.Source
		if !remembered {
			returns, source = g.ledger().Returns(body)
		}
		feed.Reading = provenance.ReadResult(keyed, returns, source, event.Output, event.Error, deep)
	}
	return feed
}

// ThreatSettings returns the mode and the scale that the user's settings give the threat state.
func (g *Gate) ThreatSettings() (threat.Mode, threat.Scale) { return g.policies.Base().Threat() }

// Signal puts signals that a runtime found itself, as a plan's interpreter does, in a receipt of the event's session.
// They count towards its threat state.
func (g *Gate) Signal(event Event, signals ...threat.Signal) error {
	if g.ledger == nil {
		return errors.New("the gate was opened read-only, so it records nothing")
	}
	if event.Session == "" {
		return errors.New("signals need a session")
	}
	signals = slices.Clone(signals)
	for i, each := range signals {
		if !slices.Contains(threat.Kinds(), each.Kind) {
			return fmt.Errorf("%q is not a kind of signal", each.Kind)
		}
		signals[i].Tool, signals[i].Detail = discreet(each.Tool), discreet(each.Detail)
	}
	_, scale := g.ThreatSettings()
	_, err := g.ledger().Signal(g.origin(&event), signals, scale)
	return err
}

// discreet makes a runtime's words fit for a receipt: short, valid UTF-8, and ending before any secret.
func discreet(text string) string {
	const most = 500
	end := min(len(text), most)
	if start := secretAt(text); start >= 0 {
		end = min(end, start)
	}
	if end < len(text) {
		text = text[:end] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
