package action

// Schema is the version of the act format. It is part of every fingerprint.
const Schema = "caveat.act/1"

// An Act is everything about one event that could change its outcome. It holds only strings and
// lists, with members declared in RFC 8785 order, so that its plain JSON encoding is canonical.
type Act struct {
	Actions  []Action `json:"actions"`
	Coverage Coverage `json:"coverage"`
	// Flow is what runs, in order and with its control flow.
	Flow Step `json:"flow"`
	// Inputs are the facts read to resolve the event, such as the digest of a script.
	Inputs  []Input `json:"inputs,omitempty"`
	Runtime string  `json:"runtime"`
	Schema  string  `json:"schema"`
	// Source is a keyed digest of the event's text, present when Flow alone might not tell it from another.
	Source string `json:"source,omitzero"`
}

// An Input is one fact that an act rests on.
type Input struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Step is a call, or an operator over other steps.
type Step struct {
	// Args are a call's program and its canonical arguments.
	Args []string `json:"args,omitempty"`
	// Dir is the working directory, where it could matter.
	Dir string `json:"dir,omitzero"`
	// Env holds the variables that the event sets for the call, sorted, each "NAME=value".
	Env       []string `json:"env,omitempty"`
	Op        Op       `json:"op"`
	Redirects []string `json:"redirects,omitempty"`
	// Steps are an operator's operands, or what a call runs in turn.
	Steps []Step `json:"steps,omitempty"`

	// Given are a call's arguments before they were respelt. They are not part of the act.
	Given []string `json:"-"`
}

// An Op says how a step runs.
type Op string

// The operators.
const (
	OpCall       Op = "call"
	OpNothing    Op = "nothing" // succeeds and changes nothing outside the shell
	OpSequence   Op = "sequence"
	OpAnd        Op = "and"
	OpOr         Op = "or"
	OpPipe       Op = "pipe"
	OpNot        Op = "not"
	OpBackground Op = "background"
	OpCapture    Op = "capture" // its output becomes part of a later step
	OpMaybe      Op = "maybe"   // a branch or a trap
	OpRepeat     Op = "repeat"
)
