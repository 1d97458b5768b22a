package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/attest"
	"github.com/caveat-gate/caveat/internal/ledger"
)

func (a *app) attestCommand() *cobra.Command {
	var order ledger.Order
	var due, watch bool
	cmd := &cobra.Command{
		Use:   "attest --format dsse|vc|rfc3161|evm [--url URL] [ID]",
		Short: "Print an attestation of the log's checkpoint, or of a receipt",
		Long: `Attest states the log's checkpoint, or the receipt ID, as an in-toto statement in a DSSE envelope (dsse)
or a W3C Verifiable Credential (vc); or has its digest stamped by an authority (rfc3161) or anchored on a
chain through your wallet (evm). caveat verify checks each.`,
		Example: "  caveat attest --format dsse > checkpoint.json\n  caveat attest --format rfc3161 --url https://tsa.example.com > stamped.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			gate, records, err := a.openLedger()
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			clerk, schedule := attest.Clerk{Ledger: records}, attest.Schedule(gate.Dir(), gate.Home())
			show := func(document []byte) { fmt.Fprintf(cmd.OutOrStdout(), "%s\n", document) }
			if len(args) == 1 {
				order.Receipt = args[0]
			}
			switch {
			case (due || watch) && order != ledger.Order{}:
				return errors.New("--due and --watch follow [attest] in config.toml, and take no format, url or receipt")
			case watch:
				clerk.Watch(ctx, schedule, show, func(err error) { cmd.PrintErrln("caveat:", action.Printable(err.Error())) })
				return nil
			case due:
				return clerk.CatchUp(ctx, schedule, show)
			case order.Format == "":
				return errors.New("name a --format: dsse, vc, rfc3161 or evm")
			}
			document, err := clerk.Attest(ctx, order)
			if document != nil {
				show(document)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&order.Format, "format", "", "dsse, vc, rfc3161 or evm")
	flags.StringVar(&order.URL, "url", "", "the `address` of the timestamp authority, or of your wallet's JSON-RPC endpoint")
	flags.StringVar(&order.From, "from", "", "the `account` that sends an anchor (default the wallet's first)")
	flags.BoolVar(&order.WithBody, "with-body", false, "include what the receipt says, and not just its digest")
	flags.BoolVar(&due, "due", false, "retry what has failed, and attest by the schedule if it is time")
	flags.BoolVar(&watch, "watch", false, "do as --due does until stopped")
	return cmd
}
