package main

import (
	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/workflow"
)

func (a *app) execCommand() *cobra.Command {
	var step workflow.Step
	command := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARGUMENT...]",
		Short: "Gate, run and close one step of a pipeline",
		Long: `Exec judges a command, runs it if it may proceed, and puts its end on record. It passes on
signals, and exits as the command did. If the command is held or refused it exits 126.`,
		Example: `  caveat exec --wait 30m -- terraform apply -auto-approve`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			gate, err := a.open()
			if err != nil {
				return err
			}
			step.Args = args
			return exitStatus(step.Run(gate))
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.DurationVar(&step.Wait, "wait", 0, "how long a held command waits for a person, such as 30m")
	flags.StringVar(&step.Session, "session", "", "the `name` of the run that the step belongs to")
	flags.StringVar(&step.Actor, "actor", "", "the `name` of whoever runs the step")
	return command
}
