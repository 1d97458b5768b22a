package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/review"
	"github.com/caveat-gate/caveat/receipt"
)

func (a *app) keyCommand() *cobra.Command {
	var asPEM bool
	key := &cobra.Command{
		Use:   "key",
		Short: "List, rotate, revoke and trust keys, or countersign the log",
		Long:  "Key prints this machine's keys and those that it trusts, as a list for verify --trust.",
		Args:  cobra.NoArgs,
		RunE:  a.atDesk(func(desk review.Desk, _ *cobra.Command, _ []string) error { return desk.Keys(asPEM) }),
	}
	key.Flags().BoolVar(&asPEM, "pem", false, "print only the key that signs now, in PEM, as cosign wants it")
	var workspace string
	sign := &cobra.Command{
		Use:   "sign KEY.pub",
		Short: "Countersign the log's checkpoint with a key in ssh-agent",
		Args:  cobra.ExactArgs(1),
		RunE: a.atDesk(func(desk review.Desk, _ *cobra.Command, args []string) error {
			return desk.Countersign(args[0], workspace)
		}),
	}
	sign.Flags().StringVar(&workspace, "workspace", "", "sign for the workspace around this `directory`, and not as the operator")
	key.AddCommand(sign, &cobra.Command{
		Use:   "rotate",
		Short: "Hand the log to a new key, and forget the old one's secret",
		Args:  cobra.NoArgs,
		RunE:  a.atDesk(func(desk review.Desk, _ *cobra.Command, _ []string) error { return desk.Rotate() }),
	}, &cobra.Command{
		Use:   "revoke KEY",
		Short: "Disown a machine's key or an SSH key, on record",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.atDesk(func(desk review.Desk, _ *cobra.Command, args []string) error {
			return desk.Trust(receipt.Revoked, strings.Join(args, " "))
		}),
	}, &cobra.Command{
		Use:   "trust machine|operator|workspace|approver KEY",
		Short: "Trust a key when you verify",
		Args:  cobra.MinimumNArgs(2),
		RunE: a.atDesk(func(desk review.Desk, _ *cobra.Command, args []string) error {
			return desk.Trust(receipt.Role(args[0]), strings.Join(args[1:], " "))
		}),
	})
	return key
}
