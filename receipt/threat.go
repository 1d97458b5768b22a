package receipt

import "github.com/caveat-gate/caveat/threat"

// A Threat is what a receipt says of its session's threat state.
type Threat struct {
	// Level and Score include this receipt's signals. A denial has neither, and the session's next call shows its effect.
	Level threat.Level `json:"level,omitzero"`
	Score int          `json:"score,omitzero"`
	// Signals are those that the session had not raised before.
	Signals []Signal `json:"signals,omitempty"`
	// Doubts are keyed digests of the values that nobody has vouched for. Approving the call clears them.
	Doubts []string `json:"doubts,omitempty"`
	// Returns says who could have written the call's result, and Source names that result for a person.
	Returns string `json:"returns,omitzero"`
	Source  string `json:"source,omitzero"`
}

// A Signal is a signal as a receipt holds it.
type Signal struct {
	threat.Signal
	// Key is a keyed digest of what the signal is about. A session counts each key once.
	Key string `json:"key"`
}
