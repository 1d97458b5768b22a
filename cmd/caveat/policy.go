package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/adapter/rules"
	"github.com/caveat-gate/caveat/internal/policy"
)

const candidateUsage = "use the config.toml and policies/ in this `directory` in place of your own"

// openCandidate opens the gate, and refuses a --policy that would quietly mean the defaults.
func (a *app) openCandidate() (*caveat.Gate, error) {
	gate, err := a.open()
	if dir := a.options.Candidate; err == nil && dir != "" && !gate.Policies().Base().Has(policy.User) {
		return nil, fmt.Errorf("%s is not a directory with a config.toml or policies/*.cedar in it", dir)
	}
	return gate, err
}

func (a *app) policyCommand() *cobra.Command {
	check := &cobra.Command{
		Use:   "check",
		Short: "Check the settings and rules that hold in this directory",
		Long:  "Check reads the organisation's, your own and this repository's policy, and gives the file and line of each fault.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.options.ReadOnly = true
			gate, err := a.openCandidate()
			if err != nil {
				return err
			}
			cwd, err := os.Getwd()
			if err != nil {
				return err
			}
			return rules.Check(cmd.OutOrStdout(), gate.Batch().Policy(cwd))
		},
	}
	check.Flags().StringVar(&a.options.Candidate, "policy", "", candidateUsage)
	command := &cobra.Command{
		Use: "policy", Short: "Check your settings and Cedar rules", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(check, &cobra.Command{
		Use:   "schema",
		Short: "Print what rules can read, as a Cedar schema",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), policy.Schema)
			return err
		},
	})
	return command
}
