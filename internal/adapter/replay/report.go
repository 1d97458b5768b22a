package replay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// A Report says what the gate would have done. No secret from a transcript is in it.
type Report struct {
	Transcripts int `json:"transcripts"`
	Calls       int `json:"calls"`
	// Warned calls would have gone ahead, flagged in the log. Held ones would have been asked about or blocked.
	Warned int     `json:"warned"`
	Held   int     `json:"held"`
	Rate   float64 `json:"rate"`
	// Kinds are the held calls by the rule that held them, the commonest first.
	Kinds           []*Kind  `json:"kinds"`
	UnreadableLines int      `json:"unreadable_lines"`
	UnreadableFiles []string `json:"unreadable_files"`
	// Receipts is nil unless some of the files are logs or bundles.
	Receipts *Receipts `json:"receipts,omitzero"`
}

// A Kind is the calls that one rule held.
type Kind struct {
	Rule     string          `json:"rule"`
	Decision action.Decision `json:"decision"`
	Count    int             `json:"count"`
	Examples []Example       `json:"examples"`
}

// An Example is one held call. Act is the gate's own rendering of it, never the transcript's text.
type Example struct {
	Reason string `json:"reason"`
	Act    string `json:"act"`
	Place
}

// A Place is a line of a transcript.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (r *replay) add(v *caveat.Verdict, place Place) {
	r.Calls++
	if v.Decision == action.Warn {
		r.Warned++
	}
	if v.Decision.Proceeds() {
		return
	}
	r.Held++
	at := slices.IndexFunc(r.Kinds, func(k *Kind) bool { return k.Rule == v.Rule && k.Decision == v.Decision })
	if at < 0 {
		at, r.Kinds = len(r.Kinds), append(r.Kinds, &Kind{Rule: v.Rule, Decision: v.Decision})
	}
	r.tally(r.Kinds[at], v, place)
}

func (r *replay) tally(kind *Kind, v *caveat.Verdict, place Place) {
	kind.Count++
	if len(kind.Examples) < r.Examples && !slices.ContainsFunc(kind.Examples, func(e Example) bool { return e.Reason == v.Reason }) {
		act := strings.ReplaceAll(v.Command(), " "+r.gate.Home()+"/", " ~/")
		kind.Examples = append(kind.Examples, Example{Reason: v.Reason, Act: act, Place: place})
	}
}

func (r *Report) finish() {
	r.Rate = float64(r.Held) / float64(max(r.Calls, 1))
	slices.SortStableFunc(r.Kinds, func(a, b *Kind) int { return cmp.Compare(b.Count, a.Count) })
	if r.Receipts != nil {
		slices.SortStableFunc(r.Receipts.Changes, func(a, b *Change) int { return cmp.Compare(b.Count, a.Count) })
	}
}
