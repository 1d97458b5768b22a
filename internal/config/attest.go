package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"
)

// The formats of attestation. The last two have a witness outside.
const (
	DSSE    = "dsse"
	VC      = "vc"
	RFC3161 = "rfc3161"
	EVM     = "evm"
)

// Attest says how to attest, as the [attest] table does for the schedule.
type Attest struct {
	Format string `json:"format"`
	// URL is the timestamp authority or the wallet, and From the account to send from, if not the wallet's first.
	URL  string `json:"url,omitzero"`
	From string `json:"from,omitzero"`
	// Every is zero where it is not set.
	Every time.Duration `json:"-"`
}

// Interval returns the time between attestations by the schedule.
func (a Attest) Interval() time.Duration { return cmp.Or(a.Every, time.Hour) }

// Outside reports whether the format has a witness beyond this machine.
func (a Attest) Outside() bool { return a.Format == RFC3161 || a.Format == EVM }

// Vet says what is wrong with a way to attest.
func (a Attest) Vet() error {
	formats := []string{DSSE, VC, RFC3161, EVM}
	address, err := url.Parse(a.URL)
	switch {
	case !slices.Contains(formats, a.Format):
		return Unknown("format", a.Format, formats)
	case !a.Outside() && a.URL != "":
		return errors.New("the format " + a.Format + " is signed here, and takes no url")
	case a.Outside() && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("the format " + a.Format + " needs a url that starts with http:// or https://")
	}
	return nil
}

func attestSettings(value any) (a Attest, err error) {
	table, ok := value.(map[string]any)
	if !ok {
		return a, errors.New(`attest must be a table: write [attest], and under it format = "rfc3161" and a url`)
	}
	var every string
	texts := map[string]*string{"format": &a.Format, "url": &a.URL, "from": &a.From, "every": &every}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if texts[name] == nil {
			return Attest{}, Unknown("attest setting", name, slices.Sorted(maps.Keys(texts)))
		}
		if *texts[name], ok = table[name].(string); !ok {
			return Attest{}, fmt.Errorf("attest.%s must be text in quotes", name)
		}
	}
	if a.Every, err = time.ParseDuration(cmp.Or(every, "1h")); err != nil || a.Every < time.Second {
		return Attest{}, errors.New(`attest.every must be a time of at least a second, such as "15m" or "24h"`)
	}
	if err := a.Vet(); err != nil {
		return Attest{}, err
	}
	return a, nil
}
