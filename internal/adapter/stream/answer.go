package stream

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/threat"
)

// An answer is a verdict on a tool call as JSON.
type answer struct {
	Decision    action.Decision  `json:"decision"`
	Reason      string           `json:"reason"`
	Rule        string           `json:"rule,omitzero"`
	RuleSource  string           `json:"rule_source,omitzero"`
	Posture     string           `json:"posture,omitzero"`
	Would       action.Decision  `json:"would,omitzero"`
	Approvers   int              `json:"approvers,omitzero"`
	Advice      string           `json:"advice,omitzero"`
	Fingerprint string           `json:"fingerprint"`
	EffectKey   string           `json:"effect_key"`
	Coverage    action.Coverage  `json:"coverage"`
	Gaps        []string         `json:"gaps"`
	Actions     []summarized     `json:"actions"`
	Patterns    []action.Pattern `json:"patterns"`
	Score       action.Score     `json:"score,omitzero"`
	Threat      threat.Status    `json:"threat"`
	Approval    string           `json:"approval,omitzero"`
	Link        string           `json:"link,omitzero"`
	acknowledgement
}

// An acknowledgement is all that a prompt or a result is answered with.
type acknowledgement struct {
	Receipt string `json:"receipt,omitzero"`
	Error   string `json:"error,omitzero"`
}

type summarized struct {
	action.Action
	Summary string `json:"summary"`
}

// Shapes returns an empty answer to a tool call, and to a prompt or a result, for describing their JSON.
func Shapes() []any { return []any{answer{}, acknowledgement{}} }

// WriteAnswer writes the verdict on a tool call as one line of JSON.
func WriteAnswer(out io.Writer, verdict *caveat.Verdict) error {
	return json.MarshalEncode(newEncoder(out), answerOf(verdict))
}

// newEncoder tolerates bytes that are not UTF-8, so that an odd file name in a reason cannot
// cost an event its answer.
func newEncoder(out io.Writer) *jsontext.Encoder {
	return jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true))
}

func answerOf(v *caveat.Verdict) *answer {
	a := &answer{
		Decision: v.Decision, Reason: v.Reason, Rule: v.Rule, Advice: v.Advice,
		Fingerprint: v.Fingerprint, EffectKey: v.EffectKey, Coverage: v.Act.Coverage, Gaps: v.Gaps,
		Patterns: v.Patterns, Score: v.Score, Threat: v.Threat,
		Actions: make([]summarized, len(v.Act.Actions)), Approval: v.Approval, acknowledgement: acknowledge(v),
	}
	a.RuleSource, a.Would, a.Link = v.RuleSource(), v.Would, v.Link
	if v.Posture != config.Gate {
		a.Posture = v.Posture
	}
	if v.Approvers > 1 {
		a.Approvers = v.Approvers
	}
	for i, each := range v.Act.Actions {
		a.Actions[i] = summarized{each, each.Summary}
	}
	return a
}

func acknowledge(v *caveat.Verdict) acknowledgement {
	a := acknowledgement{Receipt: v.Receipt}
	if v.Err != nil {
		a.Error = v.Err.Error()
	}
	return a
}
