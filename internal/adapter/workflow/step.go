// Package workflow gates, runs and closes one step of a pipeline.
package workflow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// The statuses of a step that did not run are those of a shell, so that they stand apart from the usual failures.
const (
	NotRun   = 126
	notFound = 127
	// killed is added to the number of the signal.
	killed = 128
)

// A Step is a program and its arguments.
type Step struct {
	Args           []string
	Session, Actor string
	// Wait is how long a held step waits for a person.
	Wait time.Duration
}

// Run runs the step with this process's input and output if the gate lets it, and returns the status to exit with.
func (s Step) Run(gate *caveat.Gate) int {
	call := caveat.Event{Runtime: action.RuntimeShell, Adapter: "exec", Session: s.Session, Actor: s.Actor, ID: rand.Text(), Inherits: true}
	words, err := spell(s.Args)
	if err != nil {
		call.Fault = err.Error()
	}
	in := standardInput()
	// A step that needs no approval gets its pipe as it is, so it can stream.
	if call.Command = words + in.redirect; in.redirect == unseen && !gate.Explain(call).Decision.Proceeds() {
		if in, err = readAhead(os.Stdin, patience); err != nil {
			say("the step did not run, because of its input: " + err.Error())
			return NotRun
		}
		call.Command = words + in.redirect
	}
	waiting, cancel := context.WithTimeout(context.Background(), s.Wait)
	defer cancel()
	verdict := gate.Wait(waiting, call, func(v *caveat.Verdict) {
		if s.Wait > 0 {
			say(fmt.Sprintf("%s Waiting up to %v for %s.", v.Reason, s.Wait, gate.ApproveCommand(v.Approval)))
		}
	})
	if !verdict.Decision.Proceeds() {
		say(refusal(gate, &verdict))
		return NotRun
	}
	if notice := verdict.Notice(); notice != "" {
		say(notice)
	}

	status, signal, outcome := run(s.Args, in.file)
	closure := caveat.Event{Kind: action.KindResult, Adapter: call.Adapter, Session: s.Session, Actor: s.Actor, ID: call.ID, Outcome: outcome}
	if err := gate.Check(closure).Err; err != nil {
		say("the end of this step is not on record: " + err.Error())
	}
	dieOf(signal)
	return status
}

// spell writes the shell command that runs exactly these arguments.
func spell(args []string) (string, error) {
	words := make([]string, len(args))
	for i, arg := range args {
		var err error
		if words[i], err = syntax.Quote(arg, syntax.LangBash); err != nil {
			return "", err
		}
	}
	return strings.Join(words, " "), nil
}

func refusal(gate *caveat.Gate, v *caveat.Verdict) string {
	if v.Decision == action.Ask && v.Approval != "" {
		return fmt.Sprintf("%s It did not run. Approve it with %s, then run the step again.", v.Reason, gate.ApproveCommand(v.Approval))
	}
	return v.Reason + " It did not run."
}

func say(text string) { fmt.Fprintln(os.Stderr, "caveat:", action.Printable(text)) }

func whyNotStarted(program string, err error) string {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return program + " is no program; start a script with a line such as #!/bin/sh"
	case errors.Is(err, exec.ErrNotFound) && strings.ContainsAny(program, " ="):
		return err.Error() + "; for shell text, run caveat exec -- bash -c '...'"
	}
	return err.Error()
}

// run also returns the signal that ended the program, if one did.
func run(args []string, in *os.File) (status int, signal syscall.Signal, outcome action.Outcome) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, os.Stdout, os.Stderr
	if err := runRelaying(cmd); cmd.ProcessState == nil {
		say(whyNotStarted(args[0], err))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return notFound, 0, action.NeverRan
		}
		return NotRun, 0, action.NeverRan
	}
	switch end := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case end.Signaled():
		return killed + int(end.Signal()), end.Signal(), action.Partly
	case end.ExitStatus() != 0:
		return end.ExitStatus(), 0, action.Failed
	}
	return 0, 0, action.Succeeded
}
