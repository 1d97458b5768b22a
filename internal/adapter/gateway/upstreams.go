package gateway

import (
	"errors"
	"fmt"
	"strings"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/policy"
)

// Flagged are the upstreams of a command line, each as URL or NAME=URL.
type Flagged struct {
	Services, Wallets []string
	// System is what each of the services is.
	System string
}

// Upstreams returns those of the command line or, if it has none, those of the settings. It reads no repository's.
func Upstreams(gate *caveat.Gate, flagged Flagged) ([]config.Upstream, error) {
	base := policy.NewLoader(gate.Dir(), gate.Home()).Base()
	if err := base.Broken(); err != nil {
		return nil, err
	}
	configured, managed := base.Upstreams()
	switch {
	case flagged.System != "" && len(flagged.Services) == 0:
		return nil, errors.New("--system describes an --upstream, and none is given")
	case len(flagged.Services)+len(flagged.Wallets) == 0:
		return configured, nil
	case managed:
		return nil, fmt.Errorf("your organisation names the gateway's upstreams in %s, so a flag cannot add one", policy.OrganisationDir)
	}
	services, err := parseUpstreams(flagged.Services, flagged.System)
	wallets, walletErr := parseUpstreams(flagged.Wallets, config.Ethereum)
	return append(services, wallets...), errors.Join(err, walletErr)
}

func parseUpstreams(flags []string, system string) (all []config.Upstream, err error) {
	for _, flag := range flags {
		name, address, named := strings.Cut(flag, "=")
		if !named || strings.Contains(name, "/") {
			name, address = "", flag
		}
		each, err := config.NewUpstream(name, address)
		if err != nil {
			return nil, err
		}
		each.System = system
		all = append(all, each)
	}
	return all, nil
}
