package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/caveat-gate/caveat/receipt"
)

// gaps counts the events that were answered without a receipt, until an incident admits them.
type gaps struct {
	// path grows by a byte for each. On a full disk it may stay empty, and still counts as one.
	path string
	// unsaved counts those that not even the file could take.
	unsaved atomic.Int64
}

// NoteGap remembers, as well as it can, that an event got no receipt.
func (s *Store) NoteGap() {
	if Folder(filepath.Dir(s.gaps.path)).Append(filepath.Base(s.gaps.path), []byte(".")) != nil {
		s.gaps.unsaved.Add(1)
	}
}

func (tx *Tx) admitGaps() error {
	gaps := &tx.store.gaps
	missing := gaps.unsaved.Load()
	if info, err := os.Lstat(gaps.path); err == nil {
		missing = max(missing+info.Size(), 1)
	}
	if missing == 0 {
		return nil
	}
	_, err := tx.Append(receipt.Incident, &receipt.Body{Incident: receipt.Unrecorded, Missing: missing})
	return err
}

func (g *gaps) clear() error {
	g.unsaved.Store(0)
	return unlessMissing(os.Remove(g.path))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
