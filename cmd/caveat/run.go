package main

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/plan"
)

func (a *app) runCommand() *cobra.Command {
	return a.withPlan(&cobra.Command{
		Use:   "run PLAN.py",
		Short: "Run a CaMeL plan",
		Long: `Run runs a plan, written in a subset of Python, and tracks where each value came from. It prints
what the plan prints, then the last statement's value, then the threat report. A PLAN.py of - is the input.
Tools, policy and models are set in agent.toml in the state directory; a plan without tools needs none.
It exits 0, 1 on an error, 2 on a denial, or 130 when interrupted.`,
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, command *plan.Command, args []string) (int, error) {
		return command.Run(ctx, args[0])
	})
}

// withPlan gives a command the flags and the wiring that run and agent share.
func (a *app) withPlan(cmd *cobra.Command, work func(context.Context, *plan.Command, []string) (int, error)) *cobra.Command {
	var command plan.Command
	flags := cmd.Flags()
	flags.StringVar(&command.Config, "config", "", "the `file` of tools, policy and models (default agent.toml in the state directory)")
	flags.StringVar(&command.Model, "model", "", "the `model`: anthropic/NAME, gemini/NAME, or openai/NAME for any compatible service")
	flags.StringVar(&command.Threat, "threat", "", "the threat state's `mode`: off, collect (the default) or enforce")
	flags.BoolVar(&command.Strict, "strict", false, "also label each value with the conditions under which it was assigned")
	flags.StringVar(&command.Record, "record", "", "write all that the models and tools say to a `file`")
	flags.StringVar(&command.Replay, "replay", "", "run from such a `file`, with no model and no server")
	cmd.MarkFlagsMutuallyExclusive("record", "replay")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if command.Gate, err = a.open(); err != nil {
			return err
		}
		debug.SetGCPercent(batchGCPercent)
		command.In, command.Out, command.Err = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		ctx, stop := untilStopped(cmd)
		defer stop()
		// A second interrupt ends the process at once.
		context.AfterFunc(ctx, stop)
		status, err := work(ctx, &command, args)
		if err == nil && status != 0 {
			return exitStatus(status)
		}
		return err
	}
	return cmd
}
