package caveat

import (
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
	"github.com/caveat-gate/caveat/threat"
)

// A Verdict is the gate's answer about one event. No secret from the event is in it.
type Verdict struct {
	Decision action.Decision
	// Reason says in a line or two what will happen, to what, and why it matters.
	Reason string
	// Advice tells the agent what to do instead of an act that may not proceed.
	Advice string
	// Rule is the id of the policy rule that decided.
	Rule string
	// Posture says how the decision is enforced, such as "gate" or "observe".
	Posture string
	// Would is what an enforcing posture would have answered, when Check lets an act pass only because it observes.
	Would action.Decision
	// Approvers is how many people must approve the act, if it is asked about.
	Approvers int

	Act         action.Act
	Fingerprint string
	EffectKey   string
	// Gaps say what was not seen, where coverage is not full.
	Gaps []string
	// Patterns are the kinds of risk in the act, and Score ranks it. Both follow from Act alone.
	Patterns []action.Pattern
	Score    action.Score
	// Threat is the session's level and score, this call's own signals included. Explain has no session, and says clean.
	Threat threat.Status

	// Approval is the id with which a person can approve the act, when Check asks.
	Approval string
	// Link is the page on which people answer the request, where the machine is enrolled.
	Link string
	// Receipt is the id of the receipt that Check left.
	Receipt string
	// Err is the gate's own fault, or the event's, if there was one. The act may then not proceed.
	Err error

	command func(held bool) string
	// hearing is set where Check has judged the act.
	hearing *hearing
	// encoded is the canonical JSON of Act.
	encoded []byte
	// policy is the digest of the policy and settings that decided.
	policy  string
	profile string
	// ruling is what policy said about the action that decided.
	ruling *policy.Ruling
	// neverAsk is where the setting lives that turned a question into a refusal.
	neverAsk string
	// waived says that a plan's policy has answered the profile's question.
	waived bool
	// workspace is the root of the directory in which the event happens.
	workspace string
	// destination is the target of the action that decided.
	destination string
	// held has the index of each action that may not proceed. A denial follows these.
	held []int
	// basePolicy is the digest of the policy outside any repository.
	basePolicy string
	base       *policy.Policy
	// managed says that an organisation has a layer in the policy.
	managed bool
	// approvers are the keys of those who may sign under dual control.
	approvers []string
	// budget is what the act would spend under the wallet's caps.
	budget policy.Budget
	// claim is how a request was put to an enrolled machine's server.
	claim   fleet.Claim
	request receipt.Ref
	// marks are what the act adds to its session's history if it runs.
	marks []workspace.Mark
}

// Command spells the call for a person: in the words it was given, with variables filled in and secrets hidden.
// A tool's arguments are shown only if the call may not proceed.
func (v *Verdict) Command() string {
	if v.command == nil {
		return ""
	}
	return v.command(!v.Decision.Proceeds())
}
