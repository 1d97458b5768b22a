package main

import (
	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat"
)

// An app holds the flags that every command shares.
type app struct {
	options caveat.Options
}

// open returns the gate that --dir and --home name.
func (a *app) open() (*caveat.Gate, error) {
	return caveat.Open(a.options)
}

func rootCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:           "caveat",
		Short:         "The gate between an AI agent and what it can do",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.options.Dir, "dir", "", "state `directory` (default $CAVEAT_HOME, or ~/.caveat)")
	root.PersistentFlags().StringVar(&a.options.Home, "home", "", "the user's home `directory` (default $HOME)")

	cobra.EnableCommandSorting = false
	// Help lists the commands in this order.
	root.AddCommand(
		a.explainCommand(),
		a.checkCommand(),
	)
	return root
}
