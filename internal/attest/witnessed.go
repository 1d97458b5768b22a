package attest

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/receipt"
)

// maxAnswer is far above any timestamp or transaction.
const maxAnswer = 1 << 20

// A witnessed is a claim with the evidence that someone outside has seen its digest.
type witnessed struct {
	Claim Claim `json:"claim"`
	// Timestamp is an RFC 3161 TimeStampResp.
	Timestamp []byte      `json:"timestamp,omitempty"`
	Anchor    transaction `json:"anchor,omitzero"`
	// Team says that the claim is of a tree of checkpoints, and not of a log.
	Team bool `json:"team,omitzero"`
	// Signature is the log's, over the canonical JSON of all above. The witness saw only a digest.
	Signature []byte  `json:"signature,omitempty"`
	Member    *Member `json:"member,omitzero"`
}

func (w witnessed) issue(ctx context.Context, how config.Attest, signer receipt.Signer) (_ []byte, err error) {
	if how.Format == config.RFC3161 {
		w.Timestamp, err = stamp(ctx, how.URL, w.Claim.digest())
	} else {
		w.Anchor, err = anchor(ctx, how.URL, how.From, w.Claim.digest())
	}
	if err != nil {
		return nil, err
	}
	// A server's key may have been rotated while it waited for the witness.
	w.Claim.Key = hex.EncodeToString(signer.Public())
	message, err := canonical(w)
	if err != nil {
		return nil, err
	}
	w.Signature = signer.Sign(message)
	return json.Marshal(w)
}

func verifyWitnessed(ctx context.Context, text []byte, outside Outside) (Attested, error) {
	var w witnessed
	if err := strictly(text, &w); err != nil {
		return Attested{}, err
	}
	signature, member := w.Signature, w.Member
	w.Signature, w.Member = nil, nil
	message, err := canonical(w)
	if err == nil {
		err = w.Claim.verify(message, signature)
	}
	attested := Attested{Claim: w.Claim, Format: config.EVM}
	switch {
	case err != nil:
	case w.Team != (member != nil):
		err = errors.New("a team's attestation has a member, and no other has")
	case w.Anchor == transaction{}:
		attested.Format = config.RFC3161
		attested.Witness, err = checkStamp(w.Timestamp, w.Claim.digest(), outside.Authorities)
	default:
		attested.Witness, err = w.Anchor.check(ctx, outside.URL, w.Claim.digest())
	}
	if err == nil && member != nil {
		err = member.narrow(&attested)
	}
	return attested, err
}

// post sends one request. Its errors leave the address out, since that often holds a key.
func post(ctx context.Context, address, contentType string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		request.Header.Set("Content-Type", contentType)
		response, err = http.DefaultClient.Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("it could not be reached: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAnswer))
}
