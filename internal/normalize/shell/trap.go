package shell

import (
	"strings"

	"github.com/caveat-gate/caveat/action"
)

type trap struct {
	handler string
	frame   frame
}

func (e *evaluator) trap(args []string, f frame, s state) outcome {
	if rest := trimDashes(args[1:]); len(rest) >= 2 && rest[0] != "" && !strings.HasPrefix(rest[0], "-") {
		e.traps = append(e.traps, trap{rest[0], f.subshell().branch()})
	}
	return succeeds(s, e.setting(args, s))
}

// untilExit evaluates a whole shell, and then the handlers that it set. They are judged in its
// last states, since they often use variables that are set after the trap.
func (e *evaluator) untilExit(shell func() outcome) outcome {
	outer := e.traps
	e.traps = nil
	result := shell()
	for i := 0; i < len(e.traps); i++ { // a handler may set another
		set := e.traps[i]
		handled := e.each(result.after(), func(s state) outcome { return e.eval(set.handler, set.frame, s) })
		result.step = then(result.step, wrap(action.OpMaybe, handled.step))
	}
	e.traps = outer
	return result
}
