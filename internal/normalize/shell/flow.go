package shell

import "github.com/caveat-gate/caveat/action"

// An outcome is what evaluating a statement gives: the states after it, and its step in the flow.
type outcome struct {
	ok, failed []state
	step       action.Step
}

var nothing = action.Step{Op: action.OpNothing}

func succeeds(s state, step action.Step) outcome { return outcome{ok: []state{s}, step: step} }

func either(states []state, step action.Step) outcome {
	return outcome{ok: states, failed: states, step: step}
}

func (o outcome) after() []state { return union(o.ok, o.failed) }

// taking returns the states that enter a branch. If none can, the branch is still judged, as dead.
func taking(branch, other []state) []state {
	if len(branch) == 0 {
		return unreachable(other)
	}
	return branch
}

// isolated returns the outcome as the parent of a subshell sees it.
func (o outcome) isolated(parent []state) outcome {
	if len(o.failed) == 0 && live(o.ok) {
		return outcome{ok: parent, step: o.step}
	}
	return either(parent, o.step)
}

// join combines two steps under an associative operator. A step that does nothing is dropped
// where that changes neither what runs nor the exit status.
func join(op action.Op, a, b action.Step) action.Step {
	empty := func(s action.Step) bool { return s.Op == action.OpNothing && len(s.Redirects) == 0 }
	operands := func(s action.Step) []action.Step {
		if s.Op == op && len(s.Redirects) == 0 {
			return s.Steps
		}
		return []action.Step{s}
	}
	switch {
	case empty(a) && (op == action.OpSequence || op == action.OpAnd):
		return b
	case empty(b) && op == action.OpAnd:
		return a
	}
	left := operands(a)
	if last := len(left) - 1; op == action.OpSequence && empty(left[last]) {
		left = left[:last]
	}
	return action.Step{Op: op, Steps: append(left, operands(b)...)}
}

func then(a, b action.Step) action.Step { return join(action.OpSequence, a, b) }

func wrap(op action.Op, steps ...action.Step) action.Step { return action.Step{Op: op, Steps: steps} }

// loosely wraps steps whose conditions the flow does not spell out, so the text must identify the act.
func (e *evaluator) loosely(op action.Op, steps ...action.Step) action.Step {
	e.trace.Inexact = true
	return wrap(op, steps...)
}

// each evaluates something once for every state, and joins the outcomes.
func (e *evaluator) each(states []state, evaluate func(state) outcome) outcome {
	joined := evaluate(states[0])
	if len(states) == 1 {
		return joined
	}
	steps := []action.Step{joined.step}
	for _, s := range states[1:] {
		next := evaluate(s)
		joined.ok, joined.failed = union(joined.ok, next.ok), union(joined.failed, next.failed)
		steps = append(steps, next.step)
	}
	joined.step = e.loosely(action.OpMaybe, steps...)
	return joined
}
