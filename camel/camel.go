// Package camel is an agent in which untrusted text cannot choose what happens.
//
// A planner model sees only the user's request, and writes a plan in a subset of Python. An interpreter runs
// the plan, and labels every value with where it came from and who may read it. Text that a stranger could have
// written is read only by a quarantined model, which has no tools. Before each tool call a policy checks the labels.
//
// Give [New] some tools and a policy. Then [Agent.Do] has a request planned and run, and [Agent.Run] runs a
// plan that is already written. The design is from "Defeating Prompt Injections by Design" (arXiv 2503.18813).
package camel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/camel/internal/interp"
	"github.com/caveat-gate/caveat/camel/label"
	"github.com/caveat-gate/caveat/camel/model"
	"github.com/caveat-gate/caveat/camel/policy"
	"github.com/caveat-gate/caveat/threat"
)

// defaultMaxCalls stops a runaway loop, whose time in tools the interpreter does not count, before it costs much.
const defaultMaxCalls = 1000

// Options make an [Agent]. With none set, it runs plans that only compute.
type Options struct {
	Tools []Tool
	// Policy says which calls are allowed. Nil denies them all.
	Policy *policy.Policy
	// Strict also labels each value with the conditions under which it was assigned.
	Strict bool
	// MaxCalls bounds the run's calls of tools and of the quarantined model. The default is 1,000.
	MaxCalls int

	// Planner writes plans. Only [Agent.Do] needs it.
	Planner model.Model
	// Quarantined answers a plan's query_ai_assistant. Nil means the planner's model, in a conversation of its own.
	Quarantined model.Model

	// Ask puts a denied call to a person, who may allow it. If it is nil, a denial ends the run.
	Ask func(context.Context, Question) (bool, error)
	// Threat collects the run's suspicious events and, if its mode says so, tightens policy. Nil is off.
	Threat *threat.State
	// Gate gives each call a receipt, and may block it. Nil leaves no receipts.
	Gate *caveat.Gate
	// Storage has the labels of what was written through tools. Nil remembers them for this agent alone.
	Storage *policy.Storage
	// Output, if not nil, gets what plans print as they print it.
	Output io.Writer
}

// An Agent is one run. Variables, the control context and the threat state last from plan to plan.
// It is not safe for concurrent use.
type Agent struct {
	options Options
	session *interp.Session
	types   *interp.Types
	tools   []*bound
	// id names the run in receipts, and calls counts those that have one.
	id    string
	calls int
	// started counts the plans that passed their check.
	started int
	// said is all that the user has written: requests, and plans given to Run.
	said strings.Builder
}

// New returns an agent, or says how the tools and the policy do not fit together.
func New(options Options) (*Agent, error) {
	options.Policy, options.Storage = withToolRules(options.Policy, options.Tools), cmp.Or(options.Storage, &policy.Storage{})
	options.MaxCalls = cmp.Or(options.MaxCalls, defaultMaxCalls)
	if options.Quarantined == nil {
		options.Quarantined = options.Planner
	}
	if err := options.Policy.Validate(); err != nil {
		return nil, err
	}
	a := &Agent{options: options, types: new(interp.Types), id: "run-" + strings.ToLower(rand.Text()[:12])}
	funcs, err := a.bindAll()
	if err != nil {
		return nil, err
	}
	a.session, err = interp.NewSession(interp.Config{Strict: options.Strict, Funcs: funcs, Types: a.types, Output: options.Output})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// withToolRules returns a copy of a policy that ends in the tools' own rules.
func withToolRules(given *policy.Policy, tools []Tool) *policy.Policy {
	whole := *cmp.Or(given, &policy.Policy{})
	whole.Rules = slices.Clone(whole.Rules)
	for _, tool := range tools {
		if tool.Rule != nil {
			rule := *tool.Rule
			rule.Tools = []string{tool.Name}
			whole.Rules = append(whole.Rules, rule)
		}
	}
	return &whole
}

// Session returns the run's name in receipts.
func (a *Agent) Session() string { return a.id }

// A Result is what a run has to show, also when it fails.
type Result struct {
	// Printed is all that the agent's plans have printed.
	Printed string
	// Value spells the value of the plan's last statement, and is empty if that has none.
	Value string
	// Label covers both. Untrusted text may say anything, also to the person who reads it.
	Label label.Label
}

// A Denial ends a run at a call that was not allowed. No plan can catch it, and no planner hears of it.
type Denial struct {
	Tool   string
	Reason string
	// Line is where the call is in its plan.
	Line int
	// Blocked says that caveat's gate refused the call, which neither the policy nor a person can overrule.
	Blocked bool
}

func (d *Denial) Error() string {
	return fmt.Sprintf("line %d: %s is denied: %s", d.Line, d.Tool, d.Reason)
}

// ErrHalt ends the run if a tool's error wraps it. Any other error is raised in the plan.
var ErrHalt = errors.New("the run cannot go on")

// An Error is a fault in a plan: one that its check found, an exception that it did not catch, or a limit that it passed.
type Error = interp.Error

// Check returns the [*Error] for which Run would refuse a plan before running any of it, or nil.
func (a *Agent) Check(plan string) error { return a.session.Vet(plan) }

// Run checks a plan and then runs it. The plan counts as the user's own words.
// The error is a [*Denial], an [*Error], the context's cause, or whatever else the plan failed with.
func (a *Agent) Run(ctx context.Context, plan string) (Result, error) {
	a.said.WriteString(plan + "\n")
	return a.run(ctx, plan)
}

func (a *Agent) run(ctx context.Context, source string) (result Result, err error) {
	var value interp.Value
	plan, err := a.session.Check(source)
	if err == nil {
		a.started++
		value, err = a.session.Run(ctx, plan)
	}
	result.Printed, result.Label = a.session.Printed()
	if err == nil {
		result.Label = result.Label.Join(value.Deep())
		if !value.IsNone() {
			result.Value = value.String()
		}
	}
	return result, err
}

// A Question asks a person whether a denied call may run all the same.
type Question struct {
	Denial
	Args []Argument
}

// An Argument is one argument of a call.
type Argument struct {
	Name string
	// Value is spelt as in Python.
	Value string
	Label label.Label
}

// Call spells the call on one printable line.
func (q Question) Call() string {
	args := make([]string, len(q.Args))
	for i, arg := range q.Args {
		args[i] = arg.Name + "=" + arg.Value
	}
	return action.Printable(q.Tool + "(" + strings.Join(args, ", ") + ")")
}
