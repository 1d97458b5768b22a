package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/wei"
)

// Upstreams is the table of the services that the gateway may reach.
const Upstreams = "upstreams"

// Ethereum is the system of an upstream that speaks Ethereum's JSON-RPC.
const Ethereum = "ethereum"

// An Upstream is a service behind the gateway.
type Upstream struct {
	// Name is the first segment of its path at the gateway. Without one it is served at the root.
	Name string
	URL  *url.URL
	// System says what it is, where its host does not.
	System string
	// EncodedSlashes says that it does not take %2F in a path for a slash.
	EncodedSlashes bool
	// Chain is the id of an Ethereum upstream's chain, or 0 if the node is to be asked.
	Chain uint64
	// FeeAllowance, unless nil, is the fee up to which an approval does not depend on a transaction's fees.
	FeeAllowance *big.Int
}

// NewUpstream checks a name and an address. Its errors leave the address out, since it may hold a key.
func NewUpstream(name, address string) (Upstream, error) {
	if !isLabel(name) {
		return Upstream{}, errors.New("an upstream's name may have only lower-case letters, digits, - and _")
	}
	parsed, err := url.Parse(address)
	switch {
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "", parsed.Fragment != "":
		return Upstream{}, errors.New("an upstream's url must be like https://api.example.com or http://127.0.0.1:8545")
	case parsed.User != nil:
		return Upstream{}, errors.New("an upstream's url cannot hold a user or a password; let the client send its Authorization header")
	}
	parsed.Path = cmp.Or(parsed.Path, "/")
	return Upstream{Name: name, URL: parsed}, nil
}

func isLabel(text string) bool {
	return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

func upstreams(value any) (all []Upstream, err error) {
	tables, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("each upstream needs a table of its own, such as [upstreams.github]")
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		each, err := upstream(name, tables[name])
		if err != nil {
			return nil, fmt.Errorf("in [%s.%s], %w", Upstreams, strings.Trim(fmt.Sprintf("%+.40q", name), `"`), err)
		}
		all = append(all, each)
	}
	return all, nil
}

func upstream(name string, value any) (u Upstream, err error) {
	settings, err := tableOf(value, "url", "system", "encoded_slashes", "chain", "fee_allowance")
	if err != nil {
		return u, err
	}
	address, _ := settings["url"].(string)
	if u, err = NewUpstream(name, address); err != nil {
		return u, err
	}
	var faults [4]error
	u.System, faults[0] = optional[string](settings, "system", `a name in quotes, such as "github"`)
	u.EncodedSlashes, faults[1] = optional[bool](settings, "encoded_slashes", "true or false")
	u.Chain, faults[2] = chainIn(settings)
	if allowance, given := settings["fee_allowance"]; given {
		u.FeeAllowance, faults[3] = coinAmount("fee_allowance", allowance)
	}
	if u.System != Ethereum && (u.Chain != 0 || u.FeeAllowance != nil) {
		return u, fmt.Errorf("chain and fee_allowance need system = %q", Ethereum)
	}
	return u, errors.Join(faults[:]...)
}

// tableOf reads a table that may have only the named settings.
func tableOf(value any, names ...string) (map[string]any, error) {
	settings, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("a table is needed, with the settings " + strings.Join(names, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(names, name) {
			return nil, Unknown("setting", name, names)
		}
	}
	return settings, nil
}

func optional[T any](settings map[string]any, name, expected string) (T, error) {
	value, ok := settings[name].(T)
	if !ok && settings[name] != nil {
		return value, errors.New(name + " must be " + expected)
	}
	return value, nil
}

func chainIn(settings map[string]any) (uint64, error) {
	if id, ok := settings["chain"].(int64); ok && id > 0 || settings["chain"] == nil {
		return uint64(id), nil
	}
	return 0, errors.New("chain must be a chain's id, without quotes, such as 1")
}

// coinAmount insists on a unit: a bare 1 could mean a coin or a wei.
func coinAmount(name string, value any) (*big.Int, error) {
	text, _ := value.(string)
	if amount := wei.Parse(text); amount != nil && hasUnit(text) {
		return amount, nil
	}
	return nil, fmt.Errorf(`%s must be an amount with its unit, in quotes, such as "0.5 ether", "20 gwei" or "1000 wei"`, name)
}

func hasUnit(amount string) bool { return strings.ContainsAny(amount, "tTwW") }
