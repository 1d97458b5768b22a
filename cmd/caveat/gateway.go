package main

import (
	"log"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/gateway"
	"github.com/caveat-gate/caveat/internal/listen"
)

// gatewayMemory makes the collector work harder once large bodies have grown the heap.
const gatewayMemory = 256 << 20

func (a *app) gatewayCommand() *cobra.Command {
	var (
		address string
		hosts   []string
		flagged gateway.Flagged
		options gateway.Options
	)
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Gate HTTP APIs and Ethereum nodes as a reverse proxy",
		Long: `Gateway forwards requests to the upstreams in config.toml, or to those that its flags name, and holds
the ones that need a person. Give a client http://ADDRESS/NAME as its base URL. An upstream with
no name is served at the root.`,
		Example: `  caveat gateway --upstream https://api.github.com
  caveat gateway --upstream cluster=http://127.0.0.1:8001 --system kubernetes
  caveat gateway --wallet http://127.0.0.1:8545`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gate, err := a.open()
			if err != nil {
				return err
			}
			if options.Upstreams, err = gateway.Upstreams(gate, flagged); err != nil {
				return err
			}
			if options.Cwd, err = os.Getwd(); err != nil {
				return err
			}
			options.Log = log.New(cmd.ErrOrStderr(), "", 0)
			handler, err := gateway.New(gate, options)
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			listener, err := listen.On(address)
			if err != nil {
				return err
			}
			for _, each := range options.Upstreams {
				options.Log.Printf("Serving http://%s%s in front of %s", listener.Addr(), gateway.Prefix(&each), each.URL.Host)
			}
			debug.SetGCPercent(batchGCPercent)
			debug.SetMemoryLimit(gatewayMemory)
			return listen.Serve(ctx, listener, handler.Guarded(hosts))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:8470", "the `address` to listen on")
	flags.StringArrayVar(&flagged.Services, "upstream", nil, "an HTTP API, as `[NAME=]URL`, in place of those in config.toml")
	flags.StringVar(&flagged.System, "system", "", "the `name` of what each --upstream is, such as github or kubernetes, where its host does not say")
	flags.StringArrayVar(&flagged.Wallets, "wallet", nil, "an Ethereum JSON-RPC endpoint, as `[NAME=]URL`")
	flags.StringVar(&options.Session, "session", "", "the session `id` of every request (default: its "+gateway.SessionHeader+" header, or "+gateway.DefaultSession+")")
	flags.StringVar(&options.Actor, "actor", "", "the `name` of who makes the requests")
	flags.StringArrayVar(&hosts, "host", nil, "a host `name` by which clients reach the gateway, besides localhost and its addresses")
	return cmd
}
