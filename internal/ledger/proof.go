package ledger

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/receipt"
)

// Dir returns the state directory.
func (l *Ledger) Dir() string { return l.dir }

// Key returns the public key that verifies the log.
func (l *Ledger) Key() ed25519.PublicKey { return l.keys.Public() }

// Read runs read on the log as it is now.
func (l *Ledger) Read(read func(*store.Log) error) error { return l.store.Read(read) }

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
		own := receipt.Pins{Key: l.Key(), Checkpoints: []receipt.Checkpoint{log.Checkpoint}}
		pins := receipt.Pins{Key: own.Key, Checkpoints: slices.Concat(own.Checkpoints, pins.Checkpoints)}
		if report, err = receipt.VerifyLog(log.Lines(0), pins); err != nil {
			l.suspect(log, own, len(pins.Checkpoints) > 1, err)
			return fmt.Errorf("%s does not verify: %w", l.store.Path(), err)
		}
		return nil
	})
	return report, err
}

// suspect starts a quarantine if a failure to verify is the log's own. A pin may just be mistyped.
func (l *Ledger) suspect(log *store.Log, own receipt.Pins, pinned bool, err error) {
	if pinned {
		_, err = receipt.VerifyLog(log.Lines(0), own)
	}
	if failure, ok := errors.AsType[*receipt.Error](err); ok {
		l.noteFailure(failure.Line)
	}
}
