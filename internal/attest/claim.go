// Package attest states a checkpoint or a receipt in standard formats, or has it witnessed outside, and checks the result.
package attest

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/receipt"
)

const (
	// Schema is the version of a claim.
	Schema = "caveat.attestation/1"
	// patience is how long an authority or a chain may take in all.
	patience = 25 * time.Second
	// MaxSize leaves room for the longest receipt, in base64.
	MaxSize = 2 * receipt.MaxLine
)

// A Claim is what every format says: that the log with this key had this checkpoint.
type Claim struct {
	Schema string `json:"schema"`
	// Key signs the attestation, and is in hex.
	Key  string       `json:"key"`
	Size int64        `json:"size"`
	Root receipt.Hash `json:"root"`
	// Receipt, if it is set, is the line of the receipt that came next. Its body is left out unless it was asked for.
	Receipt string `json:"receipt,omitzero"`
}

// OfCheckpoint returns the claim of a log's state.
func OfCheckpoint(checkpoint receipt.Checkpoint) Claim {
	return Claim{Schema: Schema, Size: checkpoint.Size, Root: checkpoint.Root}
}

// OfReceipt returns the claim of one receipt, and so of all before it.
func OfReceipt(r *receipt.Receipt, withBody bool) Claim {
	claim, line := OfCheckpoint(receipt.Checkpoint{Size: r.Index, Root: r.Previous}), r.Line()
	if !withBody {
		line = receipt.Erase(line)
	}
	claim.Receipt = string(line)
	return claim
}

// Checkpoint returns the state that a log must have had.
func (c *Claim) Checkpoint() receipt.Checkpoint {
	return receipt.Checkpoint{Size: c.Size, Root: c.Root}
}

// Subject returns the receipt that the claim is of, or nil for a checkpoint.
func (c *Claim) Subject() (*receipt.Receipt, error) {
	if c.Receipt == "" {
		return nil, nil
	}
	r, err := receipt.Parse([]byte(c.Receipt))
	if err == nil && (r.Index != c.Size || r.Previous != c.Root || !r.Whole()) {
		err = errors.New("its receipt does not fit its digests")
	}
	return r, err
}

// digest is what is stamped or anchored: the checkpoint's root, or the receipt's digest.
func (c *Claim) digest() receipt.Hash {
	if r, _ := c.Subject(); r != nil {
		return r.Digest
	}
	return c.Root
}

// verify checks a signature by the claim's key.
func (c *Claim) verify(message, signature []byte) error {
	key, err := hex.DecodeString(c.Key)
	switch {
	case c.Schema != Schema:
		return fmt.Errorf("its format is %.40q, and this version of caveat reads %s", c.Schema, Schema)
	case err != nil || len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, message, signature):
		return errors.New("its signature does not match its key, so it was changed")
	}
	_, err = c.Subject()
	return err
}

// Issue returns an attestation of a claim, as one line of JSON.
func Issue(ctx context.Context, how config.Attest, claim Claim, signer receipt.Signer) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	claim.Key = hex.EncodeToString(signer.Public())
	switch how.Format {
	case config.DSSE:
		return issueEnvelope(claim, signer)
	case config.VC:
		return issueCredential(claim, signer)
	}
	return witnessed{Claim: claim}.issue(ctx, how, signer)
}

// Outside is how a verifier reaches, and knows, those who witnessed an attestation.
type Outside struct {
	// URL is a node of the chain. A file never says where to look, so it cannot send its reader anywhere.
	URL string
	// Authorities, unless nil, are the roots that a timestamp must lead to.
	Authorities *x509.CertPool
}

// An Attested is an attestation that is intact.
type Attested struct {
	Claim
	Format string
	// Machine is set if a team's server attested, and is its name for the log. Key is then the server's.
	Machine string
	// Witness says, for a person, who outside has seen the claim and how far that was checked.
	Witness []string
}

// ErrUnknown is for a text that is no attestation at all.
var ErrUnknown = errors.New("it is not an attestation or a bundle that caveat wrote; if it was packed, reformatted or saved as UTF-16, use the original")

// Verify checks an attestation in any format.
func Verify(ctx context.Context, text []byte, outside Outside) (Attested, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var members map[string]jsontext.Value
	if err := strictly(text, &members); err != nil {
		return Attested{}, fmt.Errorf("%w (%w)", ErrUnknown, err)
	}
	switch {
	case members["payloadType"] != nil:
		claim, err := verifyEnvelope(text)
		return Attested{Claim: claim, Format: config.DSSE}, err
	case members["credentialSubject"] != nil:
		claim, err := verifyCredential(members)
		return Attested{Claim: claim, Format: config.VC}, err
	case members["claim"] != nil:
		return verifyWitnessed(ctx, text, outside)
	}
	return Attested{}, ErrUnknown
}

// strictly refuses a member that would be outside a signature, or that nothing here checks.
func strictly(text []byte, into any) error {
	// Millions of small values would take gigabytes once decoded. An attestation has about fifty.
	const mostTokens = 1000
	for tokens, in := 0, jsontext.NewDecoder(bytes.NewBuffer(text)); ; tokens++ {
		if _, err := in.ReadToken(); err != nil {
			break
		}
		if tokens > mostTokens {
			return errors.New("it has far too many members")
		}
	}
	return json.Unmarshal(text, into, json.RejectUnknownMembers(true))
}

// canonical returns the RFC 8785 form of a value.
func canonical(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err == nil {
		err = (*jsontext.Value)(&text).Canonicalize()
	}
	return text, err
}
