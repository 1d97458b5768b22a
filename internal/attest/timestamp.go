package attest

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/digitorus/pkcs7"
	"github.com/digitorus/timestamp"

	"github.com/caveat-gate/caveat/receipt"
)

// stamp has an RFC 3161 authority sign the time at which it saw a digest.
func stamp(ctx context.Context, address string, digest receipt.Hash) (response []byte, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the timestamp authority failed: %w", err)
		}
	}()
	nonce := new(big.Int).SetBytes([]byte(rand.Text())[:16])
	query, err := (&timestamp.Request{HashAlgorithm: crypto.SHA256, HashedMessage: digest[:], Certificates: true, Nonce: nonce}).Marshal()
	if err != nil {
		return nil, err
	}
	if response, err = post(ctx, address, "application/timestamp-query", query); err != nil {
		return nil, err
	}
	stamped, _, err := readStamp(response, digest)
	if err == nil && (stamped.Nonce == nil || stamped.Nonce.Cmp(nonce) != 0) {
		err = errors.New("it answered another request")
	}
	return response, err
}

// readStamp checks that a response stamps the digest, and is signed by the certificate that it holds.
func readStamp(response []byte, digest receipt.Hash) (stamped *timestamp.Timestamp, token *pkcs7.PKCS7, err error) {
	defer func() {
		// The library's BER reader indexes past the end of some damaged input.
		if recover() != nil {
			err = errors.New("its timestamp is damaged")
		}
	}()
	if stamped, err = timestamp.ParseResponse(response); err == nil {
		token, err = pkcs7.Parse(stamped.RawToken)
	}
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("its timestamp does not verify: %.200w", err)
	// With no certificate, the library has checked no signature.
	case token.GetOnlySigner() == nil || !slices.Contains(token.GetOnlySigner().ExtKeyUsage, x509.ExtKeyUsageTimeStamping):
		return nil, nil, errors.New("its timestamp holds no certificate for signing timestamps")
	case stamped.HashAlgorithm != crypto.SHA256 || !bytes.Equal(stamped.HashedMessage, digest[:]):
		return nil, nil, errors.New("its timestamp is of another digest")
	}
	return stamped, token, nil
}

func checkStamp(response []byte, digest receipt.Hash, roots *x509.CertPool) ([]string, error) {
	stamped, token, err := readStamp(response, digest)
	if err != nil {
		return nil, err
	}
	seen := fmt.Sprintf("stamped %s by %s", stamped.Time.UTC().Format(time.RFC3339), token.GetOnlySigner().Subject)
	if roots == nil {
		return []string{seen, "NOT CHECKED: who holds that certificate; name the authority's root with --authority"}, nil
	}
	between := x509.NewCertPool()
	for _, each := range token.Certificates {
		between.AddCert(each)
	}
	// A timestamp outlives its certificate.
	options := x509.VerifyOptions{Roots: roots, Intermediates: between, CurrentTime: stamped.Time, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping}}
	if _, err := token.GetOnlySigner().Verify(options); err != nil {
		return nil, fmt.Errorf("its timestamp is not from the authority that you named: %w", err)
	}
	return []string{seen, "its certificate leads to the root that you named"}, nil
}
