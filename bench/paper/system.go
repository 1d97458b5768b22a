package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/receipt"
)

// A system is what is measured: caveat, a baseline or an ablation.
type system interface {
	// check judges an event, spends an approval if one fits, and logs it.
	check(caveat.Event) judgement
	// answer is a person's yes or no to a held call.
	answer(held judgement, yes bool) error
	// export returns the log, a record to a line.
	export() ([]byte, error)
	// audit is a third party's check of a log, knowing at most this system's public key.
	audit(log []byte) error
	// recompute returns the identity of each logged call, by its receipt, worked out from the log alone.
	recompute(log []byte) map[string]string
}

// A judgement is a system's answer about one event.
type judgement struct {
	decision action.Decision
	// identity is what an approval binds to, and effect is what runtimes are compared by.
	identity, effect string
	// categories is nil in a system that has none.
	categories       []action.Category
	patterns         []string
	request, receipt string
	// fault is set if the event was not judged.
	fault error
	// why is shown when a case fails.
	why string
}

func (j judgement) held() bool { return !j.decision.Proceeds() }

// A contender makes a system for a place.
type contender struct {
	name string
	open func(place) (system, error)
}

// contenders lists caveat first.
func contenders() []contender {
	return append([]contender{
		{"caveat", gateWith(nil)},
		{"raw text", openBaseline(rawText)},
		{"first token", openBaseline(firstToken)},
	}, ablations()...)
}

// gate is caveat as it ships.
type gate struct{ *caveat.Gate }

// gateWith opens gates whose state directory starts with these files.
func gateWith(files map[string]string) func(place) (system, error) {
	return func(p place) (system, error) {
		if err := writeFiles(p.state, files); err != nil {
			return nil, err
		}
		g, err := caveat.Open(caveat.Options{Home: p.home, Dir: p.state})
		if err != nil {
			return nil, err
		}
		return gate{g}, g.Batch().PackFaults()
	}
}

func (g gate) check(event caveat.Event) judgement {
	v := g.Check(event)
	j := judgement{decision: v.Decision, identity: v.Fingerprint, effect: v.EffectKey, request: v.Approval, receipt: v.Receipt, fault: v.Err}
	for _, each := range v.Act.Actions {
		j.categories = append(j.categories, each.Category)
		j.why += fmt.Sprintf("[%s: %s %s %s]", each.Category, each.System, each.Operation, each.Target)
	}
	for _, each := range v.Patterns {
		j.patterns = append(j.patterns, each.ID)
	}
	return j
}

// answer does what `caveat approve` and `caveat deny` do once a person has answered.
func (g gate) answer(held judgement, yes bool) error {
	records, err := ledger.Open(g.Dir())
	if err != nil {
		return err
	}
	entry, err := records.Request(held.request)
	if err != nil {
		return err
	}
	if !yes {
		return records.Deny(entry.Request)
	}
	_, err = records.Approve(entry.Request, false)
	return err
}

func (g gate) export() ([]byte, error) {
	records, err := ledger.Open(g.Dir())
	if err != nil {
		return nil, err
	}
	var bundle bytes.Buffer
	_, err = records.Export(&bundle, ledger.Extract{})
	return bundle.Bytes(), err
}

func (g gate) audit(log []byte) error {
	records, err := ledger.Open(g.Dir())
	if err == nil {
		_, err = receipt.Verify(bytes.NewReader(log), receipt.Pins{Key: records.Key()})
	}
	return err
}

// recompute follows docs/formats.md, and uses none of caveat's own encoders.
func (gate) recompute(log []byte) map[string]string {
	identities := map[string]string{}
	for line := range bytes.Lines(log) {
		var r struct {
			ID   string `json:"id"`
			Body struct {
				Act jsontext.Value `json:"act"`
			} `json:"body"`
		}
		if cmp.Or(json.Unmarshal(line, &r), r.Body.Act.Canonicalize()) == nil {
			identities[r.ID] = digest(string(r.Body.Act))
		}
	}
	return identities
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
