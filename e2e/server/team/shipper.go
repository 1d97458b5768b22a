//go:build e2e

package team

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/caveat-gate/caveat/e2e/world"
)

// StopShipping ends a world's background shipper, which leaves when its lock is removed, and waits for it.
func StopShipping(w *world.World) {
	path := filepath.Join(w.Home, ".caveat", "enrolment", "shipping")
	lock, err := os.Open(path)
	if err != nil {
		return
	}
	defer lock.Close()
	world.Must(w.T, os.Remove(path))
	Eventually(w.T, "the shipper has left", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	if _, err := os.Stat(path); err == nil {
		w.T.Error("another shipper has taken its place")
	}
}
