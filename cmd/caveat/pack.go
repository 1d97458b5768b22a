package main

import (
	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/packtest"
)

func (a *app) packCommand() *cobra.Command {
	command := &cobra.Command{Use: "pack", Short: "Work on your own descriptions of programs"}
	command.AddCommand(&cobra.Command{
		Use:   "test [FILE...]",
		Short: "Check packs and judge their examples",
		Long: `Test checks the given packs, or those in the state directory, and judges their examples in the
current directory under the default profile. It runs none of them. See docs/packs.md.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			gate, err := a.open()
			if err != nil {
				return err
			}
			return packtest.Run(cmd.OutOrStdout(), gate, paths)
		},
	})
	return command
}
