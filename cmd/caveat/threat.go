package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/review"
	"github.com/caveat-gate/caveat/threat"
)

// onSession makes a command's RunE out of work on the session that its argument names, if it has one.
func (a *app) onSession(work func(desk review.Desk, cmd *cobra.Command, session string, scale threat.Scale) error) func(*cobra.Command, []string) error {
	return a.atDesk(func(desk review.Desk, cmd *cobra.Command, args []string) error {
		gate, err := a.open()
		if err != nil {
			return err
		}
		mode, scale := gate.ThreatSettings()
		if mode == threat.Off {
			cmd.PrintErrln(`The threat state is off, so nothing new is recorded. Remove mode = "off" under [threat] in config.toml to turn it on.`)
		}
		return work(desk, cmd, strings.Join(args, ""), scale)
	})
}

func (a *app) threatCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "threat [SESSION]",
		Short: "Show how far a session seems to be steered, and why",
		Long: `Threat prints a session's level, its score and each signal behind them. SESSION is its name or the start
of it. Without one, it is the session that was last active.`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.onSession(func(desk review.Desk, _ *cobra.Command, session string, scale threat.Scale) error {
			return desk.Threat(session, scale, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

func (a *app) resetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reset [SESSION]",
		Short: "Return a session's threat level to clean",
		Long: `Reset takes back a session's signals. What is known of where its values came from stays. It needs a
terminal, and goes on record.`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.onSession(func(desk review.Desk, cmd *cobra.Command, session string, scale threat.Scale) error {
			return desk.Reset(session, scale, cmd.InOrStdin())
		}),
	}
}
