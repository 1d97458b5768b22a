package keys

import (
	"bytes"
	"crypto/ed25519"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestSignaturesMatchTheStandardLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for length := range 300 {
		seed, message := make([]byte, seedSize), make([]byte, length)
		_, _ = random.Read(seed)
		_, _ = random.Read(message)
		keys := new(Keys).hold(seeded(seed))
		standard := ed25519.NewKeyFromSeed(keys.now.Load().Signing)
		if !bytes.Equal(keys.Sign(message), ed25519.Sign(standard, message)) || !bytes.Equal(keys.Public(), standard[ed25519.SeedSize:]) {
			t.Fatalf("seed %x, message %x", seed, message)
		}
	}
}

func TestRacingCreatorsAgreeOnOnePrivateKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	digests := make([]string, 16)
	var group sync.WaitGroup
	for i := range digests {
		group.Go(func() {
			keys, err := LoadOrCreate(dir)
			if err != nil {
				t.Error(err)
				return
			}
			digests[i] = keys.Digest("secret")
		})
	}
	group.Wait()
	for _, digest := range digests {
		if digest != digests[0] || digest == Random().Digest("secret") {
			t.Fatalf("digests: %v", digests)
		}
	}
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, FileName): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("drafts were left: %v", files)
	}
}

func TestBrokenKeyIsNeverReplaced(t *testing.T) {
	for _, content := range []string{"", "abcd\n", strings.Repeat("z", 64)} {
		path := filepath.Join(t.TempDir(), FileName)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadOrCreate(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want an error that names the file", content, err)
		}
	}
}
