package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/claude"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [HOST]",
		Short: "Put the gate in front of Claude Code",
		Long: `Init adds caveat's hooks to the user's Claude Code settings and leaves the rest of the file as it is.
Run it again after moving the binary or the state directory.`,
		Args: knownHost,
		RunE: func(cmd *cobra.Command, _ []string) error {
			wiring, err := a.wiring()
			if err != nil {
				return err
			}
			if wiring.Binary, err = installedBinary(); err != nil {
				return err
			}
			changed, err := wiring.Install()
			if err != nil {
				return fmt.Errorf("%w; the file is unchanged: mend it and run caveat init again", err)
			}
			if changed {
				fmt.Fprintf(cmd.OutOrStdout(), "Added caveat's hooks to %s.\nStart Claude Code as usual; caveat log shows what it does.\n", wiring.Settings)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "caveat's hooks are already in %s.\n", wiring.Settings)
			}
			project, err := os.Getwd()
			for _, warning := range wiring.Warnings(project) {
				fmt.Fprintf(cmd.ErrOrStderr(), "caveat: warning: %s\n", warning)
			}
			return err
		},
	}
}

func (a *app) uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall [HOST]",
		Short: "Remove caveat's hooks, and keep its receipts",
		Args:  knownHost,
		RunE: func(cmd *cobra.Command, _ []string) error {
			wiring, err := a.wiring()
			if err != nil {
				return err
			}
			changed, err := claude.Uninstall(wiring.Settings)
			if err != nil {
				return fmt.Errorf("%w; the file is unchanged: mend it and run caveat uninstall again", err)
			}
			if changed {
				fmt.Fprintf(cmd.OutOrStdout(), "Removed caveat's hooks from %s.\nSessions that are open keep them until they end. Receipts stay in %s.\n", wiring.Settings, wiring.Dir)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "caveat has no hooks in %s.\n", wiring.Settings)
			}
			return nil
		},
	}
}

func knownHost(_ *cobra.Command, args []string) error {
	for _, host := range args {
		if host != claude.Name {
			return fmt.Errorf("unknown host %q: caveat speaks only %q", host, claude.Name)
		}
	}
	return nil
}

func (a *app) wiring() (claude.Wiring, error) {
	gate, err := a.open()
	if err != nil {
		return claude.Wiring{}, err
	}
	config, err := claude.ConfigDir(gate.Home())
	return claude.Wiring{Dir: gate.Dir(), Home: gate.Home(), Settings: filepath.Join(config, "settings.json")}, err
}

// installedBinary returns the path by which caveat was run. Unlike os.Executable it keeps a
// symbolic link, which a package manager moves to each new version.
func installedBinary() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return "", fmt.Errorf("finding this binary: %w", err)
	}
	if strings.Contains(path, "/go-build") {
		return "", errors.New("go run's binary will not last, and without it every tool call is refused; go install it first")
	}
	return filepath.Abs(path)
}
