package receipt

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/caveat-gate/caveat/internal/sshkey"
)

// A Role is what a key signs for.
type Role string

// The roles. A machine's key is Ed25519, written in hex, and the others are SSH keys.
const (
	// Machine signs every receipt.
	Machine Role = "machine"
	// Operator countersigns a checkpoint, and Workspace does so for the calls of one workspace.
	Operator  Role = "operator"
	Workspace Role = "workspace"
	// Approver signs an approval.
	Approver Role = "approver"
)

// CheckpointNamespace keeps a countersignature from serving any other use of an SSH key.
const CheckpointNamespace = "caveat-checkpoint"

// maxSignatories is more keys than any log meets, and bounds a verifier's memory.
const maxSignatories = 10_000

// CheckpointStatement returns what a countersigner signs. An operator names no workspace.
func CheckpointStatement(checkpoint Checkpoint, workspace string) []byte {
	return fmt.Appendf(nil, "caveat.checkpoint/1\ncheckpoint %s\nworkspace %s\n", checkpoint, workspace)
}

// KeyName returns the one spelling of a key, which is 64 hex digits or a line of authorized_keys, and the words after it.
func KeyName(text string) (key, comment string, err error) {
	first, comment, _ := strings.Cut(strings.Join(strings.Fields(text), " "), " ")
	if machine, err := hex.DecodeString(first); err == nil && len(machine) == ed25519.PublicKeySize {
		return hex.EncodeToString(machine), comment, nil
	}
	parsed, err := sshkey.Parse(text)
	if err != nil {
		return "", "", fmt.Errorf("it is neither a machine's key of 64 hex digits nor an SSH key: %w", err)
	}
	return parsed.Bare(), parsed.Comment, nil
}

// Successor returns the key that signs after a receipt, which is the one before unless it is a rotation.
func Successor(key ed25519.PublicKey, r *Receipt, body *Body) (ed25519.PublicKey, error) {
	if r.Kind != Rotation {
		return key, nil
	}
	next, err := hex.DecodeString(body.Key)
	if err != nil || len(next) != ed25519.PublicKeySize || hex.EncodeToString(next) != body.Key {
		return nil, errors.New("it is a rotation that names no new key")
	}
	return next, nil
}

// A Signatory is a key that has signed in a log.
type Signatory struct {
	Role Role
	// Key is as [KeyName] spells it. Name is what the log calls it, which proves nothing.
	Key, Name string
	// Workspace is what a workspace's key signed for.
	Workspace string
	// Covers is how many of the log's receipts it vouches for. For an approver, it is how many answers they signed.
	Covers int64
}

// signatories follows the keys through a log.
type signatories struct {
	// all are in the order of their first signatures, and at is the place of each.
	all     []Signatory
	at      map[[3]string]int
	revoked map[string]bool
}

func (s *signatories) find(role Role, key, workspace string) (*Signatory, error) {
	if max(len(key), len(workspace)) > maxName {
		return nil, fmt.Errorf("its key or its workspace is longer than %d bytes", maxName)
	}
	id := [3]string{string(role), key, workspace}
	if _, known := s.at[id]; !known {
		s.at[id], s.all = len(s.all), append(s.all, Signatory{Role: role, Key: key, Workspace: workspace})
	}
	switch {
	case s.revoked[key]:
		return nil, errors.New("it is signed by a key that the log had already revoked")
	case len(s.all)+len(s.revoked) > maxSignatories:
		return nil, fmt.Errorf("a log may have at most %d keys", maxSignatories)
	}
	return &s.all[s.at[id]], nil
}

func (s *signatories) cover(role Role, key, name, workspace string, size int64) error {
	signatory, err := s.find(role, key, workspace)
	if err == nil {
		signatory.Name, signatory.Covers = fmt.Sprintf("%.100s", name), max(signatory.Covers, size)
	}
	return err
}

func (s *signatories) follow(r *Receipt, body *Body) error {
	switch r.Kind {
	case Revocation:
		// In another spelling it would be on record, and stop nothing.
		if key, _, err := KeyName(body.Key); err != nil || key != body.Key || len(key) > maxName {
			return errors.New("it is a revocation that does not name a key as caveat spells one")
		}
		s.revoked[body.Key] = true
	case Countersignature:
		return s.countersigned(r, body)
	}
	approvers, err := body.approvers()
	for _, key := range approvers {
		signatory, err := s.find(Approver, key.Bare(), "")
		if err != nil {
			return err
		}
		// An approval repeats the signatures of the endorsements before it.
		if signatory.Name = fmt.Sprintf("%.100s", key.Name()); r.Kind == Approval {
			signatory.Covers++
		}
	}
	return err
}

func (s *signatories) countersigned(r *Receipt, body *Body) error {
	if err := body.Vouches.Reaches(r); err != nil {
		return err
	}
	if len(body.Signatures) != 1 {
		return errors.New("a countersignature has exactly one signature")
	}
	key, err := sshkey.Parse(body.Signatures[0].Key)
	if err != nil {
		return err
	}
	if !key.Verify(CheckpointNamespace, CheckpointStatement(body.Vouches.Checkpoint(), body.Workspace), body.Signatures[0].Value) {
		return errors.New("its countersignature does not verify")
	}
	role := Operator
	if body.Workspace != "" {
		role = Workspace
	}
	return s.cover(role, key.Bare(), key.Name(), body.Workspace, body.Vouches.Size)
}
