package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caveat-gate/caveat/internal/adapter/claude"
)

// hookFlags are those that init writes into a host's settings.
type hookFlags struct {
	*app
	settings string
}

func (h *hookFlags) define(flags *pflag.FlagSet) {
	flags.StringVar(&h.settings, "settings", "", "the settings `file` that must keep this hook")
}

// hookDirectly serves "caveat hook ..." without building the other commands, since it runs
// before every tool call. It leaves a request for help to them.
func hookDirectly(args []string) (status int, served bool) {
	h := hookFlags{app: &app{}}
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.Usage = func() {}
	h.app.define(flags)
	h.define(flags)
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return 0, false
	}
	if err != nil {
		return misconfigured(err), true
	}
	return h.serve(flags.Args()), true
}

func (a *app) hookCommand() *cobra.Command {
	h := hookFlags{app: a}
	command := &cobra.Command{
		Use:   "hook HOST [EVENT]",
		Short: "Answer one call from an agent's hook",
		Long:  "Hook speaks a host's hook protocol on standard input and output. The host runs it; caveat init sets that up.",
		RunE:  func(_ *cobra.Command, args []string) error { return exitStatus(h.serve(args)) },
	}
	h.define(command.Flags())
	return command
}

func (h *hookFlags) serve(args []string) int {
	if len(args) < 1 || len(args) > 2 {
		return misconfigured(errors.New("usage: caveat hook HOST [EVENT]"))
	}
	if err := knownHost(nil, args[:1]); err != nil {
		return misconfigured(err)
	}
	hook := claude.Hook{
		Open:     func() (claude.Gate, error) { return h.open() },
		Wiring:   claude.Wiring{Binary: os.Args[0], Dir: h.options.Dir, Home: h.options.Home, Settings: h.settings},
		Attended: os.Getenv("CLAUDE_CODE_SESSION_ATTENDED"),
		Deadline: claude.Deadline,
	}
	if len(args) == 2 {
		hook.Event = args[1]
	}
	return hook.Serve(os.Stdin, os.Stdout, os.Stderr)
}

// misconfigured refuses, since to a host any other failure lets the call through.
func misconfigured(err error) int {
	fmt.Fprintf(os.Stderr, "caveat: %v; run caveat init to write the hook again\n", err)
	return claude.Refused
}
