package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/review"
)

func (a *app) exportCommand() *cobra.Command {
	var wanted review.Wanted
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write the log, or a part of it, as a proof bundle",
		Long: `Export writes receipts, the log's key and a signed seal as JSON Lines. A FILE of - is standard output.
With a selection it writes only those receipts, their approvals and closures, and the proof that they are in the log.`,
		Example: "  caveat export bundle.jsonl\n  caveat export --session 7f3a --since 2027-01-01 session.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: a.atDesk(func(desk review.Desk, cmd *cobra.Command, args []string) (err error) {
			cmd.Flags().Visit(func(flag *pflag.Flag) {
				if flag.Value.String() == "" {
					err = fmt.Errorf("--%s is empty, which would disclose the whole log; leave it out to do that", flag.Name)
				}
			})
			if err != nil {
				return err
			}
			return desk.Export(args[0], wanted)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&wanted.HTML, "html", false, "write a report to read, as a FILE that ends in .html does")
	flags.StringVar(&wanted.Session, "session", "", "select this `session`")
	flags.StringVar(&wanted.Workspace, "workspace", "", "select the calls in the workspace around this `directory`")
	flags.StringVar(&wanted.Since, "since", "", "select from this `time` on, such as 2027-01-31 or 48h")
	flags.StringVar(&wanted.Until, "until", "", "select up to this `time`, or to the end of this day")
	flags.StringVar(&wanted.Action, "action", "", "select by a receipt's `id`, a fingerprint or an effect key")
	flags.StringArrayVar(&wanted.Checkpoints, "checkpoint", nil, "let a selection be verified against this earlier `checkpoint`")
	return cmd
}

func (a *app) verifyCommand() *cobra.Command {
	var demands review.Demands
	var key, trust, authority string
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check a proof bundle, an attestation or the local log",
		Long: `Verify checks every signature, body, fingerprint, effect key and lease, and the order of the receipts.
It says whether they are intact, and apart from that whether a key that you trust has signed them.
It exits 0 if they are intact and meet the flags, and otherwise says why and exits 1. A FILE of - is standard input.`,
		Example: "  caveat checkpoint > pins.txt\n  caveat verify bundle.jsonl $(cat pins.txt)",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("key") {
				demands.Key = &key
			}
			if cmd.Flags().Changed("trust") {
				demands.Trust = &trust
			}
			if cmd.Flags().Changed("authority") {
				demands.Authority = &authority
			}
			if cmd.Flags().Changed("url") && demands.URL == "" {
				return errors.New("--url is empty, so the chain would not be asked")
			}
			if len(args) == 0 {
				return a.atDesk(func(desk review.Desk, _ *cobra.Command, _ []string) error { return desk.Verify(demands) })(cmd, args)
			}
			reader := review.Reader{Demands: demands, In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Progress: cmd.ErrOrStderr()}
			// An auditor may have no home at all.
			if gate, err := caveat.Open(a.options); err == nil {
				reader.Dir = gate.Dir()
			}
			return reader.VerifyFile(args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&key, "key", "", "require that this public `key` has signed the log")
	flags.StringVar(&trust, "trust", "", "require that a key listed in this `file` vouches for every receipt")
	flags.StringArrayVar(&demands.Checkpoints, "checkpoint", nil, "require that the log extends this earlier `checkpoint`")
	flags.StringArrayVar(&demands.Attestations, "attestation", nil, "require that the log agrees with the attestation in this `file`")
	flags.StringVar(&authority, "authority", "", "require that a timestamp leads to a root certificate in this PEM `file`")
	flags.StringVar(&demands.URL, "url", "", "require that the chain at this JSON-RPC `address` holds an anchor")
	flags.BoolVar(&demands.Leases, "require-leases", false, "require a lease for every gated act that ran")
	flags.BoolVar(&demands.AllowLost, "allow-lost", false, "accept a log that records having lost receipts")
	return cmd
}

func (a *app) checkpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print the log's key and checkpoint, as flags for verify",
		Args:  cobra.NoArgs,
		RunE:  a.atDesk(func(desk review.Desk, _ *cobra.Command, _ []string) error { return desk.Checkpoint() }),
	}
}
