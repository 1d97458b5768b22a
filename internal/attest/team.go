package attest

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/receipt"
)

// A Member is one log's checkpoint in a team's attestation, whose claim is of a Merkle tree of such checkpoints.
type Member struct {
	Machine    string `json:"machine"`
	Checkpoint string `json:"checkpoint"`
	// Index and Path are its RFC 6962 inclusion proof.
	Index int64          `json:"index"`
	Path  []receipt.Hash `json:"path"`
}

func (m *Member) leaf() tlog.Hash {
	return tlog.RecordHash(fleet.Countersigned(m.Machine, m.Checkpoint))
}

// IssueTeam has one digest witnessed for the checkpoints of many logs, and fills in the proof of each.
// The document verifies only together with one of them: see [Member.In].
func IssueTeam(ctx context.Context, how config.Attest, members []Member, signer receipt.Signer) ([]byte, error) {
	root, err := plant(members)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w := witnessed{Team: true, Claim: Claim{Schema: Schema, Size: int64(len(members)), Root: root}}
	return w.issue(ctx, how, signer)
}

// plant builds the members' tree, and returns its root.
func plant(members []Member) (receipt.Hash, error) {
	var stored []tlog.Hash
	tree := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	for i := range members {
		hashes, err := tlog.StoredHashesForRecordHash(int64(i), members[i].leaf(), tree)
		if err != nil {
			return receipt.Hash{}, err
		}
		stored = append(stored, hashes...)
	}
	size := int64(len(members))
	for i := range size {
		proof, err := tlog.ProveRecord(size, i, tree)
		if err != nil {
			return receipt.Hash{}, err
		}
		members[i].Index, members[i].Path = i, nil
		for _, hash := range proof {
			members[i].Path = append(members[i].Path, receipt.Hash(hash))
		}
	}
	root, err := tlog.TreeHash(size, tree)
	return receipt.Hash(root), err
}

// In returns the attestation of this one log. It discloses no other's name or checkpoint.
func (m Member) In(document []byte) ([]byte, error) {
	var w witnessed
	if err := strictly(document, &w); err != nil {
		return nil, err
	}
	w.Member = &m
	return json.Marshal(w)
}

// narrow turns a claim of a team's tree into that of the member's own checkpoint.
func (m *Member) narrow(a *Attested) error {
	proof := make(tlog.RecordProof, len(m.Path))
	for i, hash := range m.Path {
		proof[i] = tlog.Hash(hash)
	}
	// Anyone can sign a claim, and the library does not return from one of 2^62 leaves.
	const most = 1 << 40
	checkpoint, err := receipt.ParseCheckpoint(m.Checkpoint)
	if err != nil || a.Receipt != "" || a.Size > most || tlog.CheckRecord(proof, a.Size, tlog.Hash(a.Root), m.Index, m.leaf()) != nil {
		return errors.New("its member's checkpoint is not among those that were witnessed")
	}
	a.Machine, a.Size, a.Root = m.Machine, checkpoint.Size, checkpoint.Root
	return nil
}
