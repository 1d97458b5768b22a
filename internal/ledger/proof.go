package ledger

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/receipt"
)

// Dir returns the state directory.
func (l *Ledger) Dir() string { return l.dir }

// Key returns the public key that signs the log now.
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

// KeyOf returns the key that signed a receipt of the log, which may be one that was retired since.
func (l *Ledger) KeyOf(r *receipt.Receipt) ed25519.PublicKey { return l.keys.Of(r.Leaf(), r.Signature) }

// FirstKey returns the key with which a log starts.
func (l *Ledger) FirstKey(log *store.Log) ed25519.PublicKey {
	if first, _ := log.At(0); first.Receipt != nil {
		return l.KeyOf(first.Receipt)
	}
	return l.Key()
}

// Size returns the length of the log in bytes, or 0 if it cannot be read.
func (l *Ledger) Size() (size int64) {
	_ = l.store.Read(func(log *store.Log) error {
		size = log.End()
		return nil
	})
	return size
}

// Verify checks the log against the pins, and against the store's own keys, its last state and any checkpoint that a server has countersigned.
func (l *Ledger) Verify(pins receipt.Pins) (report receipt.Report, err error) {
	held, countersigned := fleet.Load(l.dir).Checkpoint()
	err = l.store.Read(func(log *store.Log) (err error) {
		own, all := receipt.Pins{Checkpoints: []receipt.Checkpoint{log.Checkpoint}}, pins
		if countersigned {
			own.Checkpoints = append(own.Checkpoints, held)
		}
		all.Checkpoints = slices.Concat(own.Checkpoints, pins.Checkpoints)
		if pins.Key != nil && !slices.ContainsFunc(l.keys.All(), func(key []byte) bool { return pins.Key.Equal(ed25519.PublicKey(key)) }) {
			return fmt.Errorf("the key of %s is %x, not the pinned one", l.dir, []byte(l.Key()))
		}
		if report, err = receipt.VerifyLog(log.Lines(0), l.FirstKey(log), all); err != nil {
			l.suspect(log, own, pins.Key != nil || len(pins.Checkpoints) > 0, err)
			return fmt.Errorf("%s does not verify: %w", l.store.Path(), err)
		}
		return nil
	})
	return report, err
}

// suspect starts a quarantine if a failure to verify is the log's own. A pin may just be mistyped.
func (l *Ledger) suspect(log *store.Log, own receipt.Pins, pinned bool, err error) {
	if pinned {
		_, err = receipt.VerifyLog(log.Lines(0), l.FirstKey(log), own)
	}
	if failure, ok := errors.AsType[*receipt.Error](err); ok {
		l.noteFailure(failure.Line)
	}
}
