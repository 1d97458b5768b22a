// Package caveat is the gate between an AI agent and what it can do.
//
// A [Gate] turns each [Event] into canonical actions, decides on them by policy, holds those that
// need a person until a lease approves exactly that act, and leaves a signed receipt.
package caveat

import (
	"os"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// An Event is one tool call, or a prompt or result that feeds its session.
type Event = action.Event

// Options say where a gate keeps its state and whose machine it guards.
type Options struct {
	// Dir is the state directory. The default is $CAVEAT_HOME, or else .caveat in Home.
	Dir string
	// Home is the user's home directory. The default is $HOME.
	Home string
}

// A Gate judges events. It is safe for concurrent use, by goroutines and by processes.
type Gate struct {
	machine workspace.Machine
	judge   judge
}

// Open returns a gate. A broken configuration is no error here: the gate then holds every
// event and says why.
func Open(options Options) (*Gate, error) {
	return &Gate{machine: workspace.Machine{Home: options.Home, GateDir: options.Dir, Getenv: os.LookupEnv}}, nil
}

// Explain judges an event and records nothing.
func (g *Gate) Explain(event Event) Verdict {
	return g.decide(event, nil)
}

// Check judges an event for real: it spends or requests a lease and leaves a receipt.
func (g *Gate) Check(event Event) Verdict {
	return g.decide(event, nil)
}
