package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/stream"
)

// refused is the status with which check says that some event may not proceed.
const refused exitStatus = 2

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Judge events for real, with leases and receipts",
		Long: `Check reads one JSON event on each line of standard input and writes one answer for each.
It spends or requests leases and leaves receipts. It exits 0 if every event may proceed, and 2 if not.`,
		Example: `  echo '{"runtime": "shell", "command": "git push", "session": "s1"}' | caveat check`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gate, err := a.open()
			if err != nil {
				return err
			}
			debug.SetGCPercent(batchGCPercent)
			proceeds, err := stream.Check(gate, cmd.InOrStdin(), cmd.OutOrStdout())
			if err == nil && !proceeds {
				return refused
			}
			return err
		},
	}
}
