package receipt_test

import (
	"bytes"
	"crypto/x509"
	"os"
	"slices"
	"testing"

	"github.com/caveat-gate/caveat/internal/attest"
	"github.com/caveat-gate/caveat/receipt"
)

// These files must never be regenerated: they are the promise that old proofs keep verifying.
func TestFirstSelectionAndAttestationsStillVerify(t *testing.T) {
	read := func(name string) []byte {
		content, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	report, err := receipt.Verify(bytes.NewReader(read("selection-1.jsonl")), receipt.Pins{})
	if err != nil || report.Selection.Session != "held" || report.Gated.By[receipt.ByLease] != 2 || report.Receipts >= report.Checkpoint.Size {
		t.Fatalf("got %+v, %v", report, err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(read("attestations-1/authority.pem"))
	for _, format := range []string{"dsse", "vc", "rfc3161", "evm"} {
		document := read("attestations-1/" + format + ".json")
		attested, err := attest.Verify(t.Context(), document, attest.Outside{Authorities: roots})
		if err != nil || attested.Format != format || attested.Checkpoint() != report.Checkpoint {
			t.Errorf("%s: got %+v, %v", format, attested, err)
		}
		if format == "rfc3161" && !slices.Contains(attested.Witness, "its certificate leads to the root that you named") {
			t.Errorf("the authority was not checked: %q", attested.Witness)
		}
	}
}
