package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/fleet/client"
	"github.com/caveat-gate/caveat/internal/server"
	"github.com/caveat-gate/caveat/internal/server/launch"
)

func (a *app) serveCommand() *cobra.Command {
	var settings launch.Settings
	var provider server.Provider
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the API and the console, for one person or a team",
		Long: `Serve with no flags serves your own log on loopback, and prints a link that signs you in once.
With --database it serves a team's enrolled machines from PostgreSQL.

Secrets come from the environment:
  CAVEAT_DATABASE_URL     in place of --database
  CAVEAT_OIDC_SECRET      the client's secret at the identity provider
  CAVEAT_CHECK_TOKEN      a token of your choosing that can call /api/v1/check and nothing else
  CAVEAT_WEBHOOK_URL      where pending approvals are announced, such as a Slack incoming webhook
  CAVEAT_WEBHOOK_SECRET   signs those announcements`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings.Gate, settings.Gate.Connect = a.options, client.Connect
			settings.Database = cmp.Or(settings.Database, os.Getenv(databaseVariable))
			if slices.ContainsFunc([]string{"oidc-issuer", "oidc-client", "admin", "approver", "viewer"}, cmd.Flags().Changed) {
				settings.Provider, provider.ClientSecret = &provider, os.Getenv("CAVEAT_OIDC_SECRET")
			}
			settings.CheckToken = os.Getenv("CAVEAT_CHECK_TOKEN")
			settings.WebhookURL, settings.WebhookSecret = os.Getenv("CAVEAT_WEBHOOK_URL"), os.Getenv("CAVEAT_WEBHOOK_SECRET")
			ctx, stop := untilStopped(cmd)
			defer stop()
			return launch.Serve(ctx, settings, os.Stdin, os.Stdout, os.Stderr)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&settings.Listen, "listen", "127.0.0.1:7420", "the `address` to listen on")
	flags.StringVar(&settings.URL, "url", "", "the `URL` by which people and machines reach the server (default: the address)")
	flags.StringVar(&settings.Certificate, "tls-cert", "", "serve HTTPS with this PEM certificate `file`")
	flags.StringVar(&settings.Key, "tls-key", "", "the certificate's key `file`")
	flags.StringVar(&settings.Database, "database", "", "serve a team from the PostgreSQL database at this `URL`")
	flags.StringVar(&provider.Issuer, "oidc-issuer", "", "the `URL` of the identity provider")
	flags.StringVar(&provider.ClientID, "oidc-client", "", "the server's client `id` there")
	flags.StringSliceVar(&provider.Scopes, "oidc-scopes", []string{"email", "profile"}, "the `scopes` to ask for, besides openid")
	flags.StringVar(&provider.GroupsClaim, "oidc-groups-claim", "groups", "the `claim` that lists a person's groups")
	flags.StringSliceVar(&provider.Administrators, "admin", nil, "`who` may also manage credentials and policy: ana@example.com, *@example.com, group:NAME or sub:SUBJECT")
	flags.StringSliceVar(&provider.Approvers, "approver", nil, "`who` may also approve and deny")
	flags.StringSliceVar(&provider.Viewers, "viewer", nil, "`who` may read")
	return cmd
}
