package attest

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/receipt"
)

// The two formats are a few members each. Their libraries would link protobuf into every hook.
const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://github.com/caveat-gate/caveat/blob/main/docs/attestations.md#v1"
)

type envelope struct {
	PayloadType string              `json:"payloadType"`
	Payload     []byte              `json:"payload"`
	Signatures  []envelopeSignature `json:"signatures"`
}

type envelopeSignature struct {
	Sig []byte `json:"sig"`
}

type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Claim     `json:"predicate"`
}

type subject struct {
	Name   string                  `json:"name"`
	Digest map[string]receipt.Hash `json:"digest"`
}

func statementOf(claim Claim) statement {
	about := subject{"checkpoint", map[string]receipt.Hash{"sha256": claim.digest()}}
	if claim.Receipt != "" {
		about.Name = "receipt"
	}
	return statement{statementType, []subject{about}, predicateType, claim}
}

// signed is DSSE's pre-authentication encoding.
func (e *envelope) signed() []byte {
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload)
}

func issueEnvelope(claim Claim, signer receipt.Signer) ([]byte, error) {
	payload, err := json.Marshal(statementOf(claim))
	if err != nil {
		return nil, err
	}
	e := envelope{PayloadType: payloadType, Payload: payload}
	e.Signatures = []envelopeSignature{{signer.Sign(e.signed())}}
	return json.Marshal(e)
}

func verifyEnvelope(text []byte) (Claim, error) {
	var e envelope
	var s statement
	if err := strictly(text, &e); err != nil {
		return Claim{}, err
	}
	if err := strictly(e.Payload, &s); err != nil {
		return Claim{}, fmt.Errorf("its payload is not a statement of caveat's: %w", err)
	}
	if e.PayloadType != payloadType || len(e.Signatures) != 1 || !reflect.DeepEqual(s, statementOf(s.Predicate)) {
		return Claim{}, errors.New("it is not an envelope as caveat writes one, with one signature and the subject of its claim")
	}
	return s.Predicate, s.Predicate.verify(e.signed(), e.Signatures[0].Sig)
}
