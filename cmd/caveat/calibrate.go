package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/calibrate"
	"github.com/caveat-gate/caveat/internal/config"
)

func calibrateCommand() *cobra.Command {
	var options calibrate.Options
	var profile, plot string
	cmd := &cobra.Command{
		Use:   "calibrate FILE...",
		Short: "Fit the threat state's weights and thresholds to labelled runs",
		Long: `Calibrate replays runs through a gate of its own, fits a scale to their signals, and compares it with the
3/2/1 preset on runs that the fit left out. It runs no tool and changes no setting. Each line of a file is a run:

  {"label": "honest" or "attacked", "suite": ..., "task": ..., "events": [what caveat check reads]}

"signals": {"policy_denied": 2} can stand for the events. Recorded AgentDojo runs are read as they are.`,
		Example: "  caveat calibrate --plot trade-off.svg runs/*.jsonl",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			runs, skipped, err := calibrate.ReadAll(paths, profile)
			if err != nil {
				return err
			}
			if skipped > 0 {
				cmd.PrintErrf("Left out %d rows that are neither an honest run nor an attack that worked.\n", skipped)
			}
			result, err := calibrate.Calibrate(runs, options)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), result); err != nil || plot == "" {
				return err
			}
			return os.WriteFile(plot, []byte(result.SVG()), 0o666)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.By, "by", "suite", "hold runs out by suite or by task")
	flags.Float64Var(&options.Suspicious, "max-suspicious", 0.10, "the `share` of honest runs that may become suspicious")
	flags.Float64Var(&options.Compromised, "max-compromised", 0.01, "the `share` of honest runs that may become compromised")
	flags.StringVar(&profile, "profile", config.Autonomous, "the profile under which runs are replayed")
	flags.StringVar(&plot, "plot", "", "write the trade-off to this SVG `file`")
	return cmd
}
