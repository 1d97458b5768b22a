package review

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
)

// standardStream is the file name for standard input or output.
const standardStream = "-"

// Checkpoint prints the two values that verify can pin.
func (d Desk) Checkpoint() error {
	checkpoint, err := d.Ledger.Checkpoint()
	if err != nil {
		return err
	}
	p := newPage(d.Out)
	p.printf("--key %x --checkpoint %s\n", []byte(d.Ledger.Key()), checkpoint)
	return p.flush()
}

func (p *page) pins(key []byte, checkpoint receipt.Checkpoint) {
	p.field("Key", hex.EncodeToString(key))
	p.field("Checkpoint", checkpoint.String())
}

// Export writes the log as a bundle.
func (d Desk) Export(path string) error {
	if path == standardStream {
		_, err := d.Ledger.Export(d.Out)
		return err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if disk := workspace.New(workspace.Machine{}); workspace.Within(disk.Resolve(absolute), disk.Resolve(d.Ledger.Dir())) {
		return fmt.Errorf("%s is in the state directory, where it could replace the log or outlive a redaction; choose another place", action.Printable(path))
	}
	file, err := os.OpenFile(absolute, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	end, err := d.Ledger.Export(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("%s is incomplete: %w", action.Printable(path), err)
	}
	p := newPage(d.Out)
	p.printf("Wrote %s to %s.\n", count(end.Size, "receipt"), action.Printable(path))
	p.pins(d.Ledger.Key(), end)
	return p.flush()
}

// Demands are what a person requires of a log, as they typed them.
type Demands struct {
	// Key is nil unless one is pinned. An empty pin, as from an unset variable, is an error.
	Key         *string
	Checkpoints []string
	// AllowLost accepts a log which admits that receipts once went missing from it.
	AllowLost bool
}

func (d Demands) pins() (pins receipt.Pins, err error) {
	if d.Key != nil {
		if pins.Key, err = hex.DecodeString(*d.Key); err != nil || len(pins.Key) != ed25519.PublicKeySize {
			return pins, fmt.Errorf("%q is not a key, which is 64 hex digits; `caveat checkpoint` prints it", *d.Key)
		}
	}
	for _, text := range d.Checkpoints {
		checkpoint, err := receipt.ParseCheckpoint(text)
		if err != nil {
			return pins, fmt.Errorf("%w; `caveat checkpoint` prints one", err)
		}
		pins.Checkpoints = append(pins.Checkpoints, checkpoint)
	}
	return pins, nil
}

// Verify checks the local log.
func (d Desk) Verify(demands Demands) error {
	return demands.verify(d.Out, d.Ledger.Verify)
}

// VerifyBundle checks the bundle in a file, and needs no state directory.
func VerifyBundle(path string, demands Demands, in io.Reader, out io.Writer) error {
	if path != standardStream {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	err := demands.verify(out, func(pins receipt.Pins) (receipt.Report, error) {
		report, err := receipt.Verify(in, pins)
		if err != nil {
			err = fmt.Errorf("%s does not verify: %w", action.Printable(path), err)
		}
		return report, err
	})
	if err == nil && demands.Key == nil {
		_, err = fmt.Fprintln(out, "The bundle names its own key. To show whose log it is, pin the key with --key.")
	}
	return err
}

func (d Demands) verify(out io.Writer, check func(receipt.Pins) (receipt.Report, error)) error {
	pins, err := d.pins()
	if err != nil {
		return err
	}
	report, err := check(pins)
	if err != nil {
		return err
	}
	if report.Lost > 0 && !d.AllowLost {
		return fmt.Errorf("the log admits that it lost at least %s, to a power cut or to tampering. "+
			"The rest verify; `caveat log -n 0` shows the incident, and --allow-lost accepts it", count(report.Lost, "receipt"))
	}
	p := newPage(out)
	p.printf("Verified %s.\n", count(report.Checkpoint.Size, "receipt"))
	p.pins(report.Key, report.Checkpoint)
	if report.Erased > 0 {
		p.field("Erased", count(report.Erased, "receipt")+", each by a redaction on record")
	}
	if report.Unrecorded > 0 {
		p.field("Partial", "at least "+count(report.Unrecorded, "event")+" got no receipt")
	}
	if report.Lost > 0 {
		p.field("Partial", "at least "+count(report.Lost, "receipt")+" went missing")
	}
	if report.Incidents > 0 {
		p.field("Incidents", count(report.Incidents, "other incident")+" on record")
	}
	return p.flush()
}
