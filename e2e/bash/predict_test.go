//go:build e2e

package bash

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/shell"
	"github.com/caveat-gate/caveat/internal/normalize/unix"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// predict returns every call of a stub that the model hands over to be judged. An act's flow
// would not do: it leaves out later passes of a loop, and holds digests of long text.
func predict(program, dir string) ([]record, action.Coverage) {
	trace := &call.Trace{
		Facts:     workspace.New(workspace.Machine{Home: dir, Getenv: func(string) (string, bool) { return "", false }}),
		Workspace: dir, Coverage: action.Full, Digest: func(string) string { return "digest" }, Deadline: time.Now().Add(time.Minute),
	}
	var records []record
	shell.Run(trace, program, dir, func(c *call.Call) {
		switch handler := unix.Handler(c.Name); {
		case stubs[c.Name] != "":
			records = append(records, recordOf(c))
			if c.Name != "say" {
				c.Print("")
			}
		case c.Name == "bash":
			shell.Interpreter(c)
		case c.Name == "[":
			c.Print("")
		case handler != nil:
			handler(c)
		default:
			c.Unseen(c.Name, "is no stub")
		}
	})
	return records, trace.Coverage
}

func recordOf(c *call.Call) record {
	variable := func(name string) string {
		if value, ok := c.Shell.Getenv(name); ok {
			return "=" + value
		}
		return ""
	}
	r := record{args: append([]string{c.Name}, c.Args...), dir: c.Dir, x: variable("x"), y: variable("y")}
	if c.Name == "sip" {
		r.input = c.Stdin
	}
	return r
}

// covers reports whether a prediction fits a real call.
func (r record) covers(made record) bool {
	variable := func(predicted, actual string) bool {
		return fits(predicted, actual) || word.Vague(predicted) && actual == ""
	}
	return coversAll(r.args, made.args) && fits(r.dir, made.dir) && variable(r.x, made.x) && variable(r.y, made.y) && fits(r.input, made.input)
}

func fits(predicted, actual string) bool {
	if strings.HasPrefix(predicted, "/dev/fd/") { // which number stands for a process substitution is the shell's choice
		return strings.HasPrefix(actual, "/dev/fd/")
	}
	return word.Match(predicted, actual) || word.Unglob(predicted) == actual
}

// coversAll matches arguments. One with an unknown part stands for any number, and a glob for one or more that fit it.
func coversAll(predicted, actual []string) bool {
	switch {
	case len(predicted) == 0:
		return len(actual) == 0
	case word.Vague(predicted[0]):
		for taken := range len(actual) + 1 {
			if coversAll(predicted[1:], actual[taken:]) {
				return true
			}
		}
		return false
	case len(actual) == 0 || !fits(predicted[0], actual[0]):
		return false
	}
	return coversAll(predicted[1:], actual[1:]) || word.IsGlob(predicted[0]) && coversAll(predicted, actual[1:])
}

// unforeseen returns the first call that no prediction covers.
func unforeseen(predicted, made []record) (record, bool) {
	for _, each := range made {
		if !slices.ContainsFunc(predicted, func(r record) bool { return r.covers(each) }) {
			return each, true
		}
	}
	return record{}, false
}

func (r record) String() string {
	args := make([]string, len(r.args))
	for i, arg := range r.args {
		args[i] = word.Spell(arg)
	}
	return fmt.Sprintf("%q in %s, x%q y%q input %q", args, word.Spell(r.dir[strings.LastIndexByte(r.dir, '/')+1:]), word.Spell(r.x), word.Spell(r.y), word.Spell(r.input))
}
