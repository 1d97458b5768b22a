package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/replay"
)

func (a *app) replayCommand() *cobra.Command {
	var asJSON bool
	var options replay.Options
	command := &cobra.Command{
		Use:   "replay [PATH...]",
		Short: "Show what the gate would have held in past agent sessions",
		Long: `Replay judges the tool calls in transcripts of Claude Code and Codex under the current policy.
A PATH is a transcript or a directory of them; without one it reads the user's own. It changes nothing.

Given a log of receipts or a bundle, it shows which decisions the policy would change.`,
		Example: `  caveat replay
  caveat replay --policy ./draft ~/.caveat/log`,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.options.ReadOnly = true
			gate, err := a.openCandidate()
			if err != nil {
				return err
			}
			options.Paths, options.Progress = args, cmd.ErrOrStderr()
			if len(args) == 0 {
				if options.Paths, err = replay.UsualPaths(gate.Home()); err != nil {
					return err
				}
			}
			debug.SetGCPercent(batchGCPercent)
			report, err := replay.Run(gate, options)
			if err != nil {
				return err
			}
			if asJSON {
				return report.WriteJSON(cmd.OutOrStdout())
			}
			return report.WriteText(cmd.OutOrStdout())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	command.Flags().IntVar(&options.Examples, "examples", 3, "show up to `n` examples of each kind")
	command.Flags().StringVar(&a.options.Candidate, "policy", "", candidateUsage)
	return command
}
