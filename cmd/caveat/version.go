package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is what Go stamps from git: the tag, or else the commit and its time. So a release and
// go install name the same source alike, and no build needs a linker flag.
func version() string {
	source := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		source = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", source, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print caveat's version, and the Go that built it",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "caveat version", cmd.Root().Version)
		},
	}
}
