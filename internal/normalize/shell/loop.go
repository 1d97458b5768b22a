package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// maxMatches is how many matches of a glob a loop visits one by one. Past it, the pattern stands for them all.
const maxMatches = 64

// maxPasses is how often the body of a loop is evaluated in search of all that it changes.
const maxPasses = 6

// A loop gathers the states that leave one of its passes early.
type loop struct {
	broken, continued []state
	outer             *loop
}

// leave takes a state out of the pass. With a count, any of the loops around it may be the one meant.
func (l *loop) leave(s state, breaks, counted bool) {
	for ; l != nil; l = l.outer {
		if breaks || counted {
			l.broken = union(l.broken, []state{s})
		}
		if !breaks {
			l.continued = union(l.continued, []state{s})
		}
		if !counted {
			return
		}
	}
}

// repeat evaluates a body that runs an unknown number of times. Two passes see what one leaves
// for the next; if that still changes, more run with whatever changes unknown.
func (e *evaluator) repeat(f frame, states []state, endless bool, body func(frame, []state) outcome) outcome {
	inner := f.branch()
	inner.loop = &loop{outer: f.loop}
	escapes, pauses, backgrounds := e.escapes, e.pauses, e.backgrounds
	first := body(inner, states)
	if endless && e.backgrounds > backgrounds && e.escapes == escapes && e.pauses == pauses {
		e.runaway(f, states[0], "starts processes in a loop that never ends")
	}
	for pass, last := 2, first; ; pass++ {
		reached := union(states, union(last.after(), union(inner.loop.broken, inner.loop.continued)))
		if pass >= 3 && !slices.Equal(reached, states) {
			reached = []state{merge(reached)}
		}
		if slices.Equal(reached, states) {
			break
		}
		if states = reached; pass > maxPasses {
			e.trace.Partial("a loop's variables keep changing")
			break
		}
		last = body(inner, states)
	}
	return either(states, e.loosely(action.OpRepeat, first.step))
}

func (e *evaluator) whileClause(c *syntax.WhileClause, f frame, states []state) outcome {
	return e.repeat(f, states, neverEnds(c), func(f frame, states []state) outcome {
		tested := e.list(c.Cond, f.condition(), states)
		if c.Until {
			tested.ok, tested.failed = tested.failed, tested.ok
		}
		done := e.list(c.Do, f, taking(tested.ok, tested.failed))
		return either(union(done.after(), tested.failed), then(tested.step, done.step))
	})
}

// neverEnds reports whether the loop's condition is made of constants, and lets it go on.
func neverEnds(c *syntax.WhileClause) bool {
	if len(c.Cond) != 1 {
		return false
	}
	var words []string
	constant := true
	syntax.Walk(c.Cond[0], func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			words = append(words, node.Value)
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.UnaryTest:
			constant = false
		}
		return true
	})
	if !constant || len(words) == 0 {
		return false
	}
	if c.Until != c.Cond[0].Negated {
		return words[0] == "false"
	}
	return !slices.ContainsFunc(words, func(each string) bool {
		return !slices.Contains([]string{"true", ":", "/bin/true", "[", "]", "test", "-eq", "=", "==", "1"}, each)
	})
}

func (e *evaluator) forClause(c *syntax.ForClause, f frame, s state) outcome {
	x := e.expansion(f, s)
	words, overWords := c.Loop.(*syntax.WordIter)
	if !overWords {
		x.effectsOf(c.Loop)
		endless := c.Loop.(*syntax.CStyleLoop).Cond == nil
		result := e.repeat(f, []state{x.state}, endless, func(f frame, states []state) outcome { return e.list(c.Do, f, states) })
		result.step = then(x.captures, result.step)
		return result
	}
	items := x.positional()
	if words.InPos.IsValid() || words.Lparen.IsValid() {
		items = e.matches(f, x.state, x.fields(words.Items))
	}
	states := []state{x.state}
	if len(items) == 0 {
		items, states = []string{word.Name}, unreachable(states)
	}
	names := words.Names
	if words.Name != nil {
		names = []*syntax.Lit{words.Name}
	}
	f.loop = &loop{outer: f.loop}
	steps := []action.Step{x.captures}
	for _, item := range items {
		pass := func(f frame, states []state) outcome {
			states = slices.Clone(states)
			for i := range states {
				for _, name := range names {
					states[i] = e.assign(f, states[i], name.Value, item)
				}
			}
			return e.list(c.Do, f, union(nil, states))
		}
		var result outcome
		if word.Literal(item) {
			result = pass(f, states)
		} else {
			result = e.repeat(f, states, false, pass)
		}
		states, steps = union(result.after(), f.loop.continued), append(steps, result.step)
		f.loop.continued = nil
	}
	states = union(states, f.loop.broken)
	if !live(states) {
		states = []state{x.state}
	}
	return either(states, e.loosely(action.OpRepeat, steps...))
}

// matches replaces each glob by the files that it matches, where they are few.
func (e *evaluator) matches(f frame, s state, words []string) []string {
	var items []string
	for _, each := range words {
		found := []string{each}
		if word.IsGlob(each) && f.host == nil {
			if paths := files.Matches(e.bare(f, s, "sh"), each); len(paths) > 0 && len(paths) <= maxMatches {
				found = paths
			}
		}
		if s.noglob && word.IsGlob(each) { // in zsh, set -f leaves globs on
			found = []string{each}
		}
		items = append(items, found...)
	}
	return items
}
