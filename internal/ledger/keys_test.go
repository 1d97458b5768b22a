package ledger

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"

	"github.com/caveat-gate/caveat/internal/keys"
	"github.com/caveat-gate/caveat/receipt"
)

func (f fixture) reopened() fixture { f.Ledger = must(Open(f.dir)); return f }

func TestARunningGateFollowsARotation(t *testing.T) {
	f := newFixture(t)
	f.pass("before")
	old, digest := f.Key(), f.keys.Digest("secret")
	seed := must(os.ReadFile(filepath.Join(f.dir, keys.FileName)))
	check(f.reopened().Rotate())
	f.pass("after")
	check(f.reopened().Revoke(hex.EncodeToString(f.Key())))
	check(os.Remove(f.headPath()))
	f.pass("last")
	report := must(f.Verify(receipt.Pins{Key: old}))
	if len(report.Signatories) != 3 || len(report.Revoked) != 1 || f.verified().Checkpoint.Size != 6 || f.keys.Digest("secret") != digest {
		t.Errorf("got %+v", report)
	}
	if bytes.Contains(must(os.ReadFile(filepath.Join(f.dir, keys.FileName))), bytes.TrimSpace(seed)) {
		t.Error("the first key can still be derived")
	}
}

func TestARotationHappensExactlyIfItsReceiptDoes(t *testing.T) {
	for point, signers := range map[string]int{"signed": 1, "written": 2, "settled": 2} {
		for _, running := range []bool{true, false} {
			f := newFixture(t)
			f.pass("before")
			f.reopened().crash(point, func(f fixture) { check(f.Rotate()) })
			if !running {
				f = f.reopened()
			}
			f.pass("after")
			if report := f.verified(); len(report.Signatories) != signers {
				t.Errorf("after a crash at %q, got %+v", point, report.Signatories)
			}
		}
	}
}
