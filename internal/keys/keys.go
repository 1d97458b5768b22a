// Package keys holds a gate's one secret, a seed, and what is derived from it: the key that signs
// receipts and the key that digests secrets.
package keys

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/cloudflare/circl/sign/ed25519"

	"github.com/caveat-gate/caveat/internal/disk"
)

const (
	// FileName is the seed's file in the state directory.
	FileName = "key"
	seedSize = 32
	// DigestPrefix starts every keyed digest.
	DigestPrefix = "hmac:"
)

// Keys are the keys of one seed. They are safe for concurrent use.
type Keys struct {
	// CIRCL signs because its table is compiled in; the standard library builds one, which takes
	// as long as starting the process.
	signing   func() ed25519.PrivateKey
	digesting func() []byte
}

func fromSeed(seed []byte) *Keys {
	return &Keys{
		signing:   sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(mac(seed, []byte("caveat signing key 1"))) }),
		digesting: sync.OnceValue(func() []byte { return mac(seed, []byte("caveat digest key 1")) }),
	}
}

// Random returns keys that are kept nowhere.
func Random() *Keys { return fromSeed(newSeed()) }

// Load reads the keys of a state directory.
func Load(dir string) (*Keys, error) {
	path := filepath.Join(dir, FileName)
	text, err := disk.Read(path, 4*seedSize)
	if err != nil {
		return nil, err
	}
	seed, err := hex.DecodeString(string(bytes.TrimSpace(text)))
	if err != nil || len(seed) != seedSize {
		return nil, fmt.Errorf("%s is not a key; restore it from a backup, or move the directory aside to start a new log", path)
	}
	return fromSeed(seed), nil
}

// LoadOrCreate is [Load], but first makes the directory and the seed if they are missing.
func LoadOrCreate(dir string) (*Keys, error) {
	keys, err := Load(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return keys, err
	}
	if err := create(dir); err != nil {
		return nil, fmt.Errorf("making a key: %w", err)
	}
	return Load(dir)
}

// create links a complete file into place, so that of several racing processes one wins and
// none reads half a seed.
func create(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, FileName+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintf(draft, "%x\n", newSeed())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), filepath.Join(dir, FileName)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func newSeed() []byte {
	seed := make([]byte, seedSize)
	rand.Read(seed)
	return seed
}

// Public returns the Ed25519 key that verifies [Keys.Sign].
func (k *Keys) Public() []byte { return k.signing()[ed25519.SeedSize:] }

// Sign returns the Ed25519 signature of a message.
func (k *Keys) Sign(message []byte) []byte { return ed25519.Sign(k.signing(), message) }

// Digest stands in for a secret: it tells one value from another, and cannot be used to test
// guesses without the seed.
func (k *Keys) Digest(value string) string { return k.DigestBytes([]byte(value)) }

// DigestBytes is [Keys.Digest] for a value that is too large to copy.
func (k *Keys) DigestBytes(value []byte) string {
	return DigestPrefix + hex.EncodeToString(mac(k.digesting(), value)[:16])
}

func mac(key, message []byte) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write(message)
	return hash.Sum(nil)
}
