package caveat

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/receipt"
)

// A Span is a tool call that a trace reports after the fact. Its event may hold the call's output and error too.
type Span struct {
	Event
	// TraceID and SpanID tell it from all others, so that one which is sent again counts once.
	TraceID, SpanID string
	// Layer is what reported the call. A receipt accounts for one span from each.
	Layer Layer
	// Start and End are now, if they are not set.
	Start, End time.Time
	// Receipt is the id of the receipt that the runtime says let the call through.
	Receipt string
}

// A Layer is one of the places that may each report the same call.
type Layer = ledger.Layer

// The layers are the agent's framework, and the two ends of an MCP connection.
const (
	Framework = ledger.Framework
	MCPClient = ledger.MCPClient
	MCPServer = ledger.MCPServer
)

// A Sighting is what the gate made of a span. Its decision is policy's, although nothing was stopped.
type Sighting struct {
	Verdict
	// Match is the id of the receipt that the call left when it was checked, if it left one.
	Match string
	// Gap says that the act needs a person and no receipt let it through, which is now an incident.
	Gap bool
	// Repeat says that the span was already on record.
	Repeat bool
}

// Witness puts calls that have already happened on record as observed, and matches each to the receipt
// that let it through. A sighting has Err set and no Receipt if it could not be recorded.
func (g *Gate) Witness(spans []Span) []Sighting {
	defer g.wake()
	sightings, seen, batch := make([]Sighting, len(spans)), make([]ledger.Sighting, len(spans)), g.Batch()
	for i := range spans {
		sightings[i].Verdict = batch.Explain(spans[i].Event)
		seen[i] = g.sighting(&spans[i], &sightings[i].Verdict)
	}
	err := errors.New("the gate was opened read-only")
	if g.ledger != nil {
		err = g.ledger().Witness(seen)
	}
	for i := range sightings {
		s, body := &sightings[i], seen[i].Body
		if seen[i].Written.IsZero() {
			s.Verdict = refuse(s.Verdict, fmt.Errorf("no receipt can be written: %w", err))
			continue
		}
		s.Receipt, s.Advice, s.Gap, s.Repeat = seen[i].Written.ID(), "", body.Incident == receipt.Unrecorded, seen[i].Repeat
		if !body.About.IsZero() {
			s.Match = body.About.ID()
		}
	}
	return sightings
}

func (g *Gate) sighting(span *Span, v *Verdict) ledger.Sighting {
	body := g.origin(&span.Event)
	g.describe(body, v)
	body.Depth, body.Outcome, body.Given = receipt.Observed, action.Succeeded, g.given(&span.Event)
	if present(span.Error) {
		body.Outcome = action.Failed
	}
	body.Began = cmp.Or(span.Start, time.Now()).UTC().Truncate(time.Millisecond)
	if span.SpanID != "" {
		body.Span = g.label(span.TraceID+"-"+span.SpanID) + span.Layer.Suffix()
	}
	return ledger.Sighting{
		Body: body, Act: &v.Act, Ended: cmp.Or(span.End, body.Began), Claimed: span.Receipt,
		Blind: len(span.Arguments) == 0, Output: span.Output,
	}
}
