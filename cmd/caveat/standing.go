package main

import (
	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/review"
)

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pause DURATION",
		Short: "Let the gate only observe for a while",
		Long: `Pause lets held acts through for up to eight hours, and records them as observed. Acts that wreck
the machine or change caveat stay blocked. It needs a terminal, and goes on record.`,
		Example: "  caveat pause 30m",
		Args:    cobra.ExactArgs(1),
		RunE: a.atDesk(func(desk review.Desk, cmd *cobra.Command, args []string) error {
			return desk.Pause(args[0], cmd.InOrStdin())
		}),
	}
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resume",
		Short: "End a pause",
		Args:  cobra.NoArgs,
		RunE:  a.atDesk(func(desk review.Desk, _ *cobra.Command, _ []string) error { return desk.Resume() }),
	}
}

func (a *app) quarantineCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "quarantine [start|end]",
		Short: "Show, start or end the refusal of every gated act",
		Long: `In quarantine the gate refuses every gated act, approved or not. It starts by itself when the log
fails to verify or loses receipts. Ending it needs a terminal, and goes on record.`,
		ValidArgs: []string{"start", "end"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: a.atDesk(func(desk review.Desk, cmd *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "end" {
				return desk.EndQuarantine(cmd.InOrStdin())
			}
			return desk.Quarantine(len(args) == 1)
		}),
	}
}
