package caveat_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/ledger"
)

func TestAnOverdueAttestationIsOneIncident(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newChecked(t)
		c.must(os.MkdirAll(c.Gate.Dir(), 0o700))
		c.must(os.WriteFile(filepath.Join(c.Gate.Dir(), config.FileName), []byte(`posture = "external_assurance"`), 0o600))
		after := func(pause time.Duration, incidents int64) {
			t.Helper()
			time.Sleep(pause)
			c.expect(action.Ask, c.event(forcedPush))
			if got := c.verified().Incidents; got != incidents {
				t.Fatalf("got %d incidents, want %d", got, incidents)
			}
		}
		attest := func(format string) {
			mark, err := c.ledger().Mark()
			c.must(err)
			c.must(c.ledger().Attested(ledger.Attestation{Order: ledger.Order{Attest: config.Attest{Format: format}}, Mark: mark}))
		}
		after(0, 0)
		after(time.Hour, 0)
		attest(config.DSSE) // nobody outside has seen this one
		after(time.Hour, 1)
		after(time.Hour, 1)
		attest(config.RFC3161)
		after(24*time.Hour, 1) // a log that stood still owed nothing
		after(2*time.Hour, 2)
	})
}
