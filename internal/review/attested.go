package review

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/attest"
	"github.com/caveat-gate/caveat/receipt"
)

// isBundle tells a bundle, even a damaged one, from an attestation, which is one JSON value.
func isBundle(in *bufio.Reader) bool {
	start, _ := in.Peek(4 << 10)
	first, _, _ := bytes.Cut(start, []byte("\n"))
	return len(start) == 0 || bytes.Contains(first, []byte(`{"schema":"caveat.`)) && !bytes.Contains(first, []byte(attest.Schema)) ||
		bytes.HasPrefix(start, []byte(receipt.LinePrefix)) || bytes.Contains(start, []byte("\n"+receipt.LinePrefix))
}

func (r Reader) readAttestation(name string, in io.Reader) (attested attest.Attested, err error) {
	outside := attest.Outside{URL: r.URL}
	if r.Authority != nil {
		roots, err := os.ReadFile(*r.Authority)
		if outside.Authorities = x509.NewCertPool(); !outside.Authorities.AppendCertsFromPEM(roots) {
			return attested, errors.Join(errors.New("--authority must name a file of certificates in PEM"), err)
		}
	}
	text, err := io.ReadAll(io.LimitReader(in, attest.MaxSize+1))
	if len(text) > attest.MaxSize {
		err = fmt.Errorf("an attestation is at most %d MiB", attest.MaxSize>>20)
	}
	if err == nil {
		attested, err = attest.Verify(context.Background(), bytes.TrimPrefix(text, []byte("\uFEFF")), outside)
	}
	if err != nil {
		return attested, errors.New(action.Printable(fmt.Sprintf("%s does not verify: %.500s", name, err)))
	}
	return attested, nil
}

// verifyAttestation checks one by itself.
func (r Reader) verifyAttestation(name string, in io.Reader) error {
	pins, trust, err := r.expectations()
	if err != nil {
		return err
	}
	attested, err := r.readAttestation(name, in)
	if err != nil {
		return err
	}
	if err := r.witnessed(attested); err != nil {
		return err
	}
	switch {
	case pins.Key != nil && hex.EncodeToString(pins.Key) != attested.Key:
		return fmt.Errorf("its key is %s, not the pinned one", attested.Key)
	case slices.ContainsFunc(pins.Checkpoints, func(c receipt.Checkpoint) bool { return c != attested.Checkpoint() }):
		return fmt.Errorf("it is of checkpoint %s, not of the pinned one", attested.Checkpoint())
	case r.Leases || len(r.Attestations) > 0:
		return errors.New("--require-leases and --attestation are for a bundle, and this is an attestation")
	}
	vouched := trust.Has(receipt.Machine, attested.Key) && !trust.Has(receipt.Revoked, attested.Key)
	p := newPage(r.Out)
	p.printf("Verified an attestation in the format %s.\n", attested.Format)
	for _, each := range slices.Concat(standing(vouched), []finding{{"Key", []string{attested.Key}}}, attestedFindings(attested)) {
		p.field(each.name, each.lines...)
	}
	return r.conclude(p, vouched)
}

// witnessed refuses attestations that have no use for what the reader named, since they would pass for checked.
func (r Reader) witnessed(all ...attest.Attested) error {
	has := func(format string) bool {
		return slices.ContainsFunc(all, func(a attest.Attested) bool { return a.Format == format })
	}
	if r.URL != "" && !has("evm") || r.Authority != nil && !has("rfc3161") {
		return errors.New("--url needs an attestation in the format evm, and --authority one in rfc3161")
	}
	return nil
}

func attestedFindings(attested attest.Attested) []finding {
	of := "checkpoint " + attested.Checkpoint().String()
	if subject, _ := attested.Subject(); subject != nil {
		of = "receipt " + subject.ID() + ", which follows " + of
		if len(attested.Witness) > 0 {
			attested.Witness = append(attested.Witness, "the witness saw that receipt's digest, and nothing of the log before it")
		}
	}
	if attested.Machine != "" {
		of += ", which a team's server held for the machine " + attested.Machine
	}
	return []finding{{"Attests", append([]string{of}, attested.Witness...)}}
}

// attestedByItsKeys refuses a stranger's attestation, since anyone can state a checkpoint under a key of their own.
func attestedByItsKeys(all []attest.Attested, report *receipt.Report, trust receipt.Trust) error {
	for _, each := range all {
		signed := slices.ContainsFunc(report.Signatories, func(s receipt.Signatory) bool { return s.Role == receipt.Machine && s.Key == each.Key })
		switch {
		case signed || trust.Has(receipt.Machine, each.Key):
		case each.Machine != "":
			return fmt.Errorf("an attestation is by a server with the key %s; if that is the team's, list it and the machine's in --trust, as `caveat key` does on the machine", each.Key)
		default:
			return fmt.Errorf("an attestation is by the key %s, which has not signed this log and is not one that you trust", each.Key)
		}
	}
	return nil
}

// attestations reads those that a log must agree with, and pins what they claim. unmet returns a receipt that the log lacks.
func (r Reader) attestations(pins *receipt.Pins) (all []attest.Attested, unmet func() error, err error) {
	awaited := map[receipt.Ref]bool{}
	for _, path := range r.Attestations {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		attested, err := r.readAttestation(path, file)
		if file.Close(); err != nil {
			return nil, nil, err
		}
		if subject, _ := attested.Subject(); subject != nil {
			awaited[subject.Ref] = true
		}
		all, pins.Checkpoints = append(all, attested), append(pins.Checkpoints, attested.Checkpoint())
	}
	pins.Visit = func(each *receipt.Receipt, _ *receipt.Body) { delete(awaited, each.Ref) }
	return all, func() error {
		for ref := range awaited {
			return fmt.Errorf("receipt %s was attested, and is not among these", ref.ID())
		}
		return nil
	}, r.witnessed(all...)
}
