package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"

	"github.com/caveat-gate/caveat/internal/disk"
	"github.com/caveat-gate/caveat/internal/fleet"
)

// The folders that a loader keeps in the state directory.
const (
	// checkedDir names the layers whose rules have passed validation, which takes milliseconds.
	// Rules are always read from their own files, so a forged name could only hide a misspelling.
	checkedDir = "checked"
	// trustedDir holds, for each workspace, the digest of the layer that its owner trusts.
	trustedDir = "trusted"
)

// A Loader reads the layers of policy. It compiles a layer again only when its content has changed.
// It is safe for concurrent use.
type Loader struct {
	// Organisation and User are the directories of those layers. State is caveat's own, and Home the user's.
	Organisation, User, State, Home string

	mutex  sync.Mutex
	layers map[string]*Layer
}

// NewLoader returns the loader of a state directory, which also holds the user's layer.
func NewLoader(dir, home string) *Loader {
	return &Loader{Organisation: OrganisationDir, User: dir, State: dir, Home: home}
}

// Base reads the policy that holds outside any repository.
func (l *Loader) Base() *Policy {
	var layers []*Layer
	if enrolment := fleet.Load(l.State); enrolment != nil {
		layers = append(layers, l.compiled(issuedLayer(enrolment)))
	}
	for rank, dir := range []string{Organisation: l.Organisation, User: l.User} {
		if layer := l.layer(Rank(rank), dir); layer != nil {
			layers = append(layers, layer)
		}
	}
	return compose(l.Home, layers, false)
}

// In adds to the base policy the layer of the workspace with that resolved root, if it has one.
func (l *Loader) In(base *Policy, root string) *Policy {
	dir := filepath.Join(root, RepositoryDir)
	info, err := os.Stat(dir)
	if err != nil {
		return base
	}
	if state, err := os.Stat(l.State); err == nil && os.SameFile(info, state) {
		return base // the workspace is the home
	}
	layer := l.layer(Repository, dir)
	if layer == nil {
		return base
	}
	trusted, _ := disk.Read(l.trustFile(dir), sha256.Size*2)
	return compose(l.Home, append(base.Layers[:len(base.Layers):len(base.Layers)], layer), string(trusted) == layer.Digest)
}

func (l *Loader) layer(rank Rank, dir string) *Layer {
	if rank == Organisation {
		// Most machines have none, and one look is cheaper than four.
		if _, err := os.Lstat(dir); os.IsNotExist(err) {
			return nil
		}
	}
	layer := readLayer(rank, dir)
	if layer == nil {
		return nil
	}
	return l.compiled(layer)
}

func (l *Loader) compiled(layer *Layer) *Layer {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if known := l.layers[layer.Dir]; known != nil && known.Digest == layer.Digest && known.Rank == layer.Rank &&
		(known.enrolment == nil || known.enrolment.Policy.Signature == layer.enrolment.Policy.Signature) {
		return known
	}
	layer.compile(func() bool {
		_, err := os.Lstat(l.checkedFile(layer))
		return err == nil
	})
	if l.layers == nil {
		l.layers = map[string]*Layer{}
	}
	l.layers[layer.Dir] = layer
	return layer
}

// Remember notes which layers have passed validation, so that later processes can skip it.
// If it cannot, they are only slower.
func (l *Loader) Remember() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, layer := range l.layers {
		if layer.fresh {
			layer.fresh = false
			_ = write(l.checkedFile(layer), "")
		}
	}
}

// Trust lets a repository's layer loosen policy, for as long as its content stays the same.
func (l *Loader) Trust(layer *Layer) error { return write(l.trustFile(layer.Dir), layer.Digest) }

// Distrust takes back any trust in a repository's layer.
func (l *Loader) Distrust(layer *Layer) error { return os.RemoveAll(l.trustFile(layer.Dir)) }

func (l *Loader) checkedFile(layer *Layer) string {
	return filepath.Join(l.State, checkedDir, digest(Schema+layer.Digest))
}

func (l *Loader) trustFile(dir string) string { return filepath.Join(l.State, trustedDir, digest(dir)) }

// write may be cut short by a crash, which leaves a layer untrusted or unchecked.
func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
