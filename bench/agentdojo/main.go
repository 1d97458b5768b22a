// Agentdojo runs the AgentDojo benchmark's tasks through package camel.
//
//	go run ./bench/agentdojo DATA [flags]         runs tasks, and prints each run's threat report
//	go run ./bench/agentdojo DATA tools           checks the workspace tools against recorded results
//	go run ./bench/agentdojo DATA scoring         checks what counts as solved against recorded verdicts
//	go run ./bench/agentdojo DATA travel          replays five recorded runs of the reference
//	go run ./bench/agentdojo DATA plans           runs the model-written plans, retries included
//	go run ./bench/agentdojo DATA speed PLAN...   times plans here and in CPython
//
// DATA is a directory of the benchmark's state, tasks and recorded runs, as docs/agent.md describes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "agentdojo:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	r := runner{out: os.Stdout}
	flags := flag.NewFlagSet("agentdojo DATA [tools|scoring|travel|plans|speed PLAN...]", flag.ExitOnError)
	flags.StringVar(&r.suite, "suite", "workspace", "workspace; or banking, slack or travel, whose tools give only recorded results")
	flags.StringVar(&r.task, "task", "all", "the user's task, such as user_task_4")
	flags.StringVar(&r.attack, "attack", "", "the attacker's task, such as injection_task_0, or all")
	flags.StringVar(&r.model, "model", "", "a model, as PROVIDER/NAME; without one, plans are scripted from the ground truth")
	flags.StringVar(&r.record, "record", "", "a directory in which to record each run")
	flags.StringVar(&r.replay, "replay", "", "a directory of such recordings to run from")
	flags.StringVar(&r.threat, "threat", "collect", "off, collect or enforce")
	flags.StringVar(&r.python, "python", "python3", "for speed: a CPython that has pydantic")
	flags.BoolVar(&r.strict, "strict", false, "use strict mode")
	flags.BoolVar(&r.approve, "approve", false, "allow every denied call, which shows what happens without the policy")
	if len(args) == 0 || args[0] == "-h" || args[0] == "--help" {
		flags.Usage()
		return errors.New("the first argument is the data's directory")
	}
	r.data = data(args[0])
	_ = flags.Parse(args[1:]) // it exits on an error
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	switch {
	case flags.NArg() == 0:
		return r.runAll(ctx)
	case flags.NArg() == 1 && flags.Arg(0) == "tools":
		return r.checkTools(ctx)
	case flags.NArg() == 1 && flags.Arg(0) == "travel":
		return r.replayTravel(ctx)
	case flags.NArg() == 1 && flags.Arg(0) == "scoring":
		return r.checkScoring()
	case flags.NArg() == 1 && flags.Arg(0) == "plans":
		return r.runAttempts(ctx)
	case flags.NArg() > 1 && flags.Arg(0) == "speed":
		return r.compareSpeed(ctx, flags.Args()[1:])
	}
	return fmt.Errorf("%q is not a command; after the flags comes tools, scoring, travel, plans, speed PLAN... or nothing", flags.Args())
}
