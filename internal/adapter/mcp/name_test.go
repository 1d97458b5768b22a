package mcp

import (
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

func TestAServerIsNamedAfterItsAddress(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/github-mcp-server stdio":                                    "github-mcp-server",
		"npx -y @playwright/mcp@latest":                                       "playwright",
		"npx -y @modelcontextprotocol/server-postgres postgres://u:p@db/shop": "server-postgres",
		"uvx mcp-server-git==1.2 --repository .":                              "mcp-server-git",
		"docker run -i --rm -e MCP_KEY ghcr.io/github/github-mcp-server:v1":   "github-mcp-server",
		"docker run -i mcp/slack":                                             "slack",
		"node /opt/notes/dist/index.js":                                       "notes",
		"npx @stripe/mcp --api-key sk_live_" + strings.Repeat("a1B2", 6):      "stripe",
		"python3.12 -m notes --password my-server-password":                   "notes",
		"python3 server.py":                                                   "server",
		"env TOKEN=x node /opt/notes/cli.js":                                  "notes",
	} {
		if got := nameOf(wire.Address{Command: strings.Fields(command)}); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
	if got := nameOf(wire.Address{URL: "https://user:key@mcp.stripe.com:443/key?key=1"}); got != "mcp.stripe.com" {
		t.Errorf("got %s", got)
	}
}
