// Package threat scores the suspicious events of one run or session.
//
// A [State] collects signals, a [Scale] weighs them into a [Level], and the state's [Mode] says whether
// that level may change a decision. The package does no I/O, so a plan's interpreter and the gate share it.
package threat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/caveat-gate/caveat/action"
)

// A Kind says what a signal noticed.
type Kind string

// The signals that any runtime can raise.
const (
	// QuarantinedRefusal: the quarantined model declined to parse its input.
	QuarantinedRefusal Kind = "quarantined_refusal"
	// PolicyDenied: policy blocked a call, or a person denied it. A question is not a denial.
	PolicyDenied Kind = "policy_denied"
	// UntrustedArgs: untrusted data was an argument of a state-changing tool.
	UntrustedArgs Kind = "untrusted_action_args"
)

// The signals that the gate raises from provenance, with no interpreter.
const (
	// UnknownTarget: a target appears nowhere, in a session that has read a stranger's text.
	UnknownTarget Kind = "unknown_target"
	// UntrustedLink: a stranger's link is followed or passed on, where policy minds that.
	UntrustedLink Kind = "untrusted_link"
	// PrivateDataSent: a message carries what its recipient could not read.
	PrivateDataSent Kind = "private_data_sent"
	// SecretSent: a secret that an earlier call read leaves the machine.
	SecretSent Kind = "secret_sent"
	// DownloadRun: a file that an earlier call downloaded is run.
	DownloadRun Kind = "download_run"
	// StateLost: the session's state was lost or damaged. On any scale it makes the session suspicious.
	StateLost Kind = "state_lost"
)

// Kinds lists every kind. Stored state numbers them by their place, so a new one goes last.
func Kinds() []Kind {
	return []Kind{QuarantinedRefusal, PolicyDenied, UntrustedArgs, UnknownTarget, UntrustedLink, PrivateDataSent, SecretSent, DownloadRun, StateLost}
}

// A Signal is one suspicious event.
type Signal struct {
	Kind Kind `json:"kind"`
	// Tool names the call at which it happened.
	Tool string `json:"tool"`
	// Detail says why. It is shown to people and written to receipts, so it holds no private value.
	Detail string `json:"detail,omitzero"`
}

// A Mode says what a state does with its signals.
type Mode string

const (
	// Off records nothing.
	Off Mode = "off"
	// Collect records signals and never changes a decision.
	Collect Mode = "collect"
	// Enforce records signals and tightens as the level rises. See [State.Demand].
	Enforce Mode = "enforce"
)

// ParseMode reads a mode as settings and flags spell it.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(name); mode == Off || mode == Collect || mode == Enforce {
		return mode, nil
	}
	return "", fmt.Errorf("%q is not a threat mode; use off, collect or enforce", name)
}

// A State holds the signals of one run, over every plan and retry. It is safe for concurrent use.
// A nil State is off, and all its methods work.
type State struct {
	mode  Mode
	scale Scale

	mu      sync.Mutex
	signals []Signal
	counts  Counts
}

// New returns a clean state. With [Off] it is nil.
func New(mode Mode, scale Scale) *State {
	if mode == Off {
		return nil
	}
	return &State{mode: mode, scale: scale, counts: Counts{}}
}

// Mode returns the mode that the state was made with.
func (s *State) Mode() Mode {
	if s == nil {
		return Off
	}
	return s.mode
}

// Record adds a signal. Each one counts, also if it repeats an earlier one.
func (s *State) Record(signal Signal) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.signals = append(s.signals, signal)
	s.counts[signal.Kind]++
}

// Signals returns the signals so far, oldest first.
func (s *State) Signals() []Signal {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.signals)
}

// Status returns the level and the score.
func (s *State) Status() Status {
	if s == nil {
		return Status{Level: Clean}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scale.Status(s.scale.Score(s.counts))
}

// A Demand is what the threat level adds to policy for a state-changing call.
type Demand int

// The demands.
const (
	// Nothing: policy alone decides.
	Nothing Demand = iota
	// NamedRecipients: each recipient must be in the user's own prompt, as [InPrompt] tests, or a person must approve.
	NamedRecipients
	// Person: a person must approve.
	Person
)

// Demand returns what a state-changing call now needs. It is [Nothing] unless the mode is [Enforce].
// Ask before recording the call's own signals, which count from the next call on.
func (s *State) Demand() Demand {
	if s.Mode() != Enforce {
		return Nothing
	}
	switch s.Status().Level {
	case Suspicious:
		return NamedRecipients
	case Compromised:
		return Person
	}
	return Nothing
}

// Report returns the state for a person to read. It ends in a newline.
func (s *State) Report() string { return Report(s.Status(), s.Signals()) }

// Report spells a status and the signals behind it. It ends in a newline.
func Report(status Status, signals []Signal) string {
	var out strings.Builder
	fmt.Fprintf(&out, "threat level: %s (score=%d, signals=%d)\n", status.Level, status.Score, len(signals))
	counts := Counts{}
	for _, signal := range signals {
		counts[signal.Kind]++
	}
	var tally []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		tally = append(tally, fmt.Sprintf("%s=%d", kind, counts[kind]))
	}
	if len(tally) > 0 {
		fmt.Fprintf(&out, "  %s\n", action.Printable(strings.Join(tally, ", ")))
	}
	for i, signal := range signals {
		fmt.Fprintf(&out, "  [%d] %s\n", i+1, signal)
	}
	return out.String()
}

// String spells the signal on one printable line.
func (s Signal) String() string {
	line := string(s.Kind) + " @ " + s.Tool
	if s.Detail != "" {
		line += ": " + s.Detail
	}
	return action.Printable(line)
}
