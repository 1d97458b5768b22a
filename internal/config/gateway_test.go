package config

import (
	"strings"
	"testing"
)

func TestGatewayAndWalletFaultsNameTheirCause(t *testing.T) {
	const limit, node = "[[wallet.caps]]\n", "[upstreams.a]\nurl = 'http://h'\n"
	for text, want := range map[string]string{
		"upstreams = ['x']":                               "table of its own",
		"[upstreams.a]\nurl = 'h/opensesame'":             "must be like",
		"[upstreams.a]\nurl = 'https://u:opensesame@h'":   "password",
		"[upstreams.'a/b']\nurl = 'http://h'":             "lower-case",
		node + "systen = 'x'":                             `"system"`,
		node + "chain = 1":                                "need system",
		node + "system = 'ethereum'\nfee_allowance = '1'": "with its unit",
		"[wallet]\nallowed_contracts = ['0xab']":          "must be an address",
		"[wallet]\nunattended = true":                     "needs a cap",
		limit + "amount = 1\nwindow = '1h'":               "with its unit",
		limit + "amount = '1 ether'":                      "window must",
		limit + "amount = '1 ether'\nwindow = '32d'":      "window must",
		limit + "amount = '1 ether'\nwindow = '1h'\ntoken = '0x" + strings.Repeat("a", 40) + "'": "smallest unit",
	} {
		_, err := Parse("config.toml", text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "config.toml:1") || strings.Contains(err.Error(), "opensesame") {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}
