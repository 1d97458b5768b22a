package main

import (
	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/plan"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch four plans meet a mailbox, and see each one's threat report",
		Long:  "Demo runs four CaMeL plans on a mailbox in memory. It needs no key or network, and writes nothing.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return plan.Demo(cmd.Context(), cmd.OutOrStdout()) },
	}
}
