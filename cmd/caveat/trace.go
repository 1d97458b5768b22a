package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/otlp"
	"github.com/caveat-gate/caveat/internal/listen"
)

func (a *app) traceCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "trace [FILE...]",
		Short: "Check OpenTelemetry traces against the receipts",
		Long: `Trace puts each GenAI tool span on record as observed, and matches it to the receipt that let it
through. A gated act with none is a receipt-gap incident.

With files, it reads OTLP JSON, or protobuf from a name that ends in .pb, and exits 2 if it finds a gap.
The file - is standard input. With none, it receives OTLP over HTTP until it is stopped.`,
		Example: `  caveat trace traces.jsonl
  caveat trace --listen 127.0.0.1:4318`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) > 0 && cmd.Flags().Changed("listen") {
				return errors.New("give either files or --listen")
			}
			gate, err := a.open()
			if err != nil {
				return err
			}
			debug.SetGCPercent(batchGCPercent)
			intake := &otlp.Intake{Gate: gate, Out: cmd.OutOrStdout()}
			if len(paths) == 0 {
				return receiveTraces(cmd, intake, address)
			}
			for _, path := range paths {
				if err := readTraces(cmd, intake, path); err != nil {
					return err
				}
			}
			if !intake.Summarize() {
				return refused
			}
			return nil
		},
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:4318", "the `address` at which to receive traces")
	return command
}

func receiveTraces(cmd *cobra.Command, intake *otlp.Intake, address string) error {
	listener, err := listen.On(address)
	if err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	cmd.PrintErrf("caveat: receiving traces at http://%s/v1/traces\n", listener.Addr())
	defer intake.Summarize()
	return listen.Serve(ctx, listener, listen.Guard(intake.Handler()))
}

func readTraces(cmd *cobra.Command, intake *otlp.Intake, path string) error {
	if path == "-" {
		return intake.ReadJSON(cmd.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	read := intake.ReadJSON
	if slices.Contains([]string{".pb", ".binpb"}, filepath.Ext(path)) {
		read = intake.ReadProtobuf
	}
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
