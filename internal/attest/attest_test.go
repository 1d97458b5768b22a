package attest

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/keys"
	"github.com/caveat-gate/caveat/receipt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(signer receipt.Signer) *receipt.Receipt {
	return must(receipt.New(new(receipt.Tree), receipt.Call, &receipt.Body{Command: "private"}, signer))
}

func TestAnAttestationHasOneMeaningAndNoByteToSpare(t *testing.T) {
	signer := keys.Random()
	for _, format := range []string{config.DSSE, config.VC} {
		document := must(Issue(t.Context(), config.Attest{Format: format}, OfReceipt(sample(signer), false), signer))
		indented := jsontext.Value(bytes.Clone(document))
		if err := indented.Indent(); err != nil {
			t.Fatal(err)
		}
		attested, err := Verify(t.Context(), indented, Outside{})
		if err != nil || attested.Format != format || strings.Contains(attested.Receipt, "private") {
			t.Fatalf("%s: got %+v, %v", format, attested, err)
		}
		for at, old := range document {
			// The last digit of base64 has bits that nothing reads.
			if _, err := Verify(t.Context(), slices.Concat(document[:at], []byte{old ^ 1}, document[at+1:]), Outside{}); err == nil && document[at+1] != '=' {
				t.Fatalf("%s: byte %d can change: %s", format, at, document[max(at-20, 0):at+1])
			}
		}
	}
}

func TestCountlessMembersAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	many := "[" + strings.Repeat("{},", 1000) + "{}]"
	payload := base64.StdEncoding.EncodeToString([]byte(`{"subject":` + many + `}`))
	for _, text := range []string{`{"payloadType":"","signatures":` + many + `}`, `{"payloadType":"","payload":"` + payload + `"}`} {
		if _, err := Verify(t.Context(), []byte(text), Outside{}); err == nil || !strings.Contains(err.Error(), "too many") {
			t.Errorf("got %v", err)
		}
	}
}

// A turning signer has its key rotated while a witness works.
type turning struct{ atomic.Pointer[keys.Keys] }

func (s *turning) Public() []byte             { return s.Load().Public() }
func (s *turning) Sign(message []byte) []byte { return s.Load().Sign(message) }

func TestAnAttestationSurvivesARotationWhileItWaits(t *testing.T) {
	signer := new(turning)
	signer.Store(keys.Random())
	chain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signer.Store(keys.Random())
		result := `"0x` + strings.Repeat("1", 64) + `"`
		switch request := must(io.ReadAll(r.Body)); {
		case bytes.Contains(request, []byte("eth_chainId")):
			result = `"0x1"`
		case bytes.Contains(request, []byte("eth_getTransaction")):
			result = `{"status":"0x1","blockNumber":"0x1","from":"0x` + strings.Repeat("a", 40) + `","input":"` + callData(receipt.Hash{}) + `"}`
		}
		_, _ = io.WriteString(w, `{"result":`+result+`}`)
	}))
	defer chain.Close()
	how := config.Attest{Format: config.EVM, URL: chain.URL, From: "0x" + strings.Repeat("a", 40)}
	if _, err := Verify(t.Context(), must(Issue(t.Context(), how, OfCheckpoint(receipt.Checkpoint{}), signer)), Outside{}); err != nil {
		t.Error(err)
	}
}

func TestABodyIsDisclosedOnlyOnRequestAndMustFit(t *testing.T) {
	signer := keys.Random()
	claim := OfReceipt(sample(signer), true)
	for text, fits := range map[string]bool{claim.Receipt: true, strings.Replace(claim.Receipt, "private", "changed", 1): false} {
		claim.Receipt = text
		attested, err := Verify(t.Context(), must(Issue(t.Context(), config.Attest{Format: config.DSSE}, claim, signer)), Outside{})
		if (err == nil) != fits || fits && !strings.Contains(attested.Receipt, "private") {
			t.Errorf("got %+v, %v", attested, err)
		}
	}
}

func TestAnAuthorityThatMisbehavesIsRefused(t *testing.T) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	for want, twist := range map[string]func(*timestamp.Timestamp, *x509.Certificate){
		"":                   func(*timestamp.Timestamp, *x509.Certificate) {},
		"another digest":     func(s *timestamp.Timestamp, _ *x509.Certificate) { s.HashedMessage[0]++ },
		"another request":    func(s *timestamp.Timestamp, _ *x509.Certificate) { s.Nonce = big.NewInt(1) },
		"no certificate":     func(s *timestamp.Timestamp, _ *x509.Certificate) { s.AddTSACertificate = false },
		"signing timestamps": func(_ *timestamp.Timestamp, c *x509.Certificate) { c.ExtKeyUsage = nil },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			query := must(timestamp.ParseRequest(must(io.ReadAll(r.Body))))
			answer := timestamp.Timestamp{
				HashAlgorithm: crypto.SHA256, HashedMessage: query.HashedMessage, Nonce: query.Nonce, Time: time.Now(), Policy: []int{1, 2}, AddTSACertificate: true,
			}
			own := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping}}
			twist(&answer, own)
			own = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, own, own, key.Public(), key))))
			_, _ = w.Write(must(answer.CreateResponseWithOpts(own, key, crypto.SHA256)))
		}))
		_, err := stamp(t.Context(), server.URL, receipt.Hash{})
		if server.Close(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnAnchorMustCarryItsOwnDigest(t *testing.T) {
	chain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"result":{"blockNumber":"0x1","from":"0xAb","input":"`+callData(receipt.Hash{1})+`"}}`)
	}))
	defer chain.Close()
	for digest, carried := range map[receipt.Hash]bool{{1}: true, {2}: false} {
		if _, err := (transaction{From: "0xab"}).block(t.Context(), node(chain.URL), digest); (err == nil) != carried {
			t.Errorf("%s: got %v", digest, err)
		}
	}
}

func FuzzMultibase(f *testing.F) {
	// The example of the base58 draft.
	if got := multibase(must(hex.DecodeString("0000287fb4cd"))); got != "z11233QC4" {
		f.Fatalf("got %s", got)
	}
	f.Add([]byte{0, 0, 1})
	f.Add(bytes.Repeat([]byte{255}, 64))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if len(raw) <= 64 && len(bytes.Trim(raw, "\x00")) > 0 && !bytes.Equal(fromMultibase(multibase(raw)), raw) {
			t.Errorf("%x comes back as %x", raw, fromMultibase(multibase(raw)))
		}
	})
}
