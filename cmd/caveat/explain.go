package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain 'COMMAND'",
		Short: "Show what a command would do and what the gate would decide",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			gate, err := a.open()
			if err != nil {
				return err
			}
			cwd, err := os.Getwd()
			if err != nil {
				return err
			}
			verdict := gate.Explain(caveat.Event{Runtime: action.RuntimeShell, Command: args[0], Cwd: cwd})
			_, err = fmt.Fprintln(cmd.OutOrStdout(), verdict.Decision, verdict.Reason)
			return err
		},
	}
}
