package ledger

import (
	"crypto/ed25519"
	"fmt"
	"io"

	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/receipt"
)

// Dir returns the state directory.
func (l *Ledger) Dir() string { return l.dir }

// Key returns the public key that verifies the log.
func (l *Ledger) Key() ed25519.PublicKey { return l.keys.Public() }

// Checkpoint returns the log's latest checkpoint.
func (l *Ledger) Checkpoint() (checkpoint receipt.Checkpoint, err error) {
	err = l.store.Read(func(log *store.Log) error {
		checkpoint = log.Checkpoint
		return nil
	})
	return checkpoint, err
}

// Export writes the log as a bundle, and returns the checkpoint at which it ends.
func (l *Ledger) Export(output io.Writer) (end receipt.Checkpoint, err error) {
	// A gap that is not yet on record must be in the bundle.
	if err := l.store.Update(func(*store.Tx) error { return nil }); err != nil {
		return end, err
	}
	err = l.store.Read(func(log *store.Log) error {
		end = log.Checkpoint
		return receipt.WriteBundle(output, log.Lines(0), end, l.keys)
	})
	return end, err
}

// Verify checks the log against the pins, and against the store's own key and last state.
func (l *Ledger) Verify(pins receipt.Pins) (report receipt.Report, err error) {
	if pins.Key != nil && !pins.Key.Equal(l.Key()) {
		return report, fmt.Errorf("the key of %s is %x, not the pinned one", l.dir, []byte(l.Key()))
	}
	err = l.store.Read(func(log *store.Log) (err error) {
		pins := receipt.Pins{Key: l.Key(), Checkpoints: append([]receipt.Checkpoint{log.Checkpoint}, pins.Checkpoints...)}
		if report, err = receipt.VerifyLog(log.Lines(0), pins); err != nil {
			return fmt.Errorf("%s does not verify: %w", l.store.Path(), err)
		}
		return nil
	})
	return report, err
}
