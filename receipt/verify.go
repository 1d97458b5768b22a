package receipt

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"math/big"
	"runtime"
	"sync"
)

// batchBytes is how much is read before its signatures are checked, on every core.
const batchBytes = 256 << 10

// Pins are what the verifier knows from elsewhere. Without any, it shows only that a bundle is
// whole and was signed by the key that it names.
type Pins struct {
	// Key must be the log's, unless it is nil.
	Key ed25519.PublicKey
	// Checkpoints must all be part of the log's history.
	Checkpoints []Checkpoint
}

// A Report describes a log that verified.
type Report struct {
	Key        ed25519.PublicKey
	Checkpoint Checkpoint
	// Erased counts the bodies that redactions removed.
	Erased int64
	// Unrecorded and Lost sum what the log's incidents of those classes admit to be missing.
	Unrecorded, Lost int64
	// Incidents counts those of the other classes.
	Incidents int64
}

// An Error says where verification failed.
type Error struct {
	// Line counts from 1.
	Line int64
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Verify checks a bundle as it streams past. Beyond one batch of lines it keeps a bit for each
// receipt, and the approvers of each request under dual control. Its error is an [*Error].
func Verify(bundle io.Reader, pins Pins) (Report, error) {
	v := verifier{pins: pins, bundle: true}
	return v.run(ReadLines(bundle))
}

// VerifyLog checks bare receipts, with no header or seal, so it needs a pinned key.
func VerifyLog(receipts Lines, pins Pins) (Report, error) {
	if len(pins.Key) != ed25519.PublicKeySize {
		return Report{}, errors.New("a log can be verified only with its key")
	}
	v := verifier{pins: pins, report: Report{Key: pins.Key}}
	return v.run(receipts)
}

type verifier struct {
	pins   Pins
	bundle bool
	sealed bool
	// passed counts the lines that have verified.
	passed int64
	tree   Tree
	report Report
	// unexplained has a bit set for each erased receipt whose redaction is still to come.
	unexplained big.Int
	panels      panels

	batch     []checked
	batchSize int
}

type checked struct {
	line    []byte
	receipt *Receipt
	body    *Body
	err     error
}

func (v *verifier) run(lines Lines) (Report, error) {
	v.panels = panels{}
	if err := v.read(lines); err != nil {
		return Report{}, &Error{v.passed + 1, err}
	}
	if v.unexplained.Sign() != 0 {
		line := int64(v.unexplained.TrailingZeroBits()) + 1
		if v.bundle {
			line++
		}
		return Report{}, &Error{line, errors.New("its body is erased, but no redaction is on record")}
	}
	v.report.Checkpoint = v.tree.Checkpoint()
	return v.report, nil
}

func (v *verifier) read(lines Lines) error {
	for line, err := range lines {
		if err != nil {
			return cmp.Or(v.flush(), err)
		}
		if err := v.take(line); err != nil {
			return err
		}
	}
	if err := v.flush(); err != nil {
		return err
	}
	if v.bundle && !v.sealed {
		return errors.New("the bundle ends without its seal, so it was cut")
	}
	for _, pin := range v.pins.Checkpoints {
		if pin.Size > v.tree.Size {
			return fmt.Errorf("the log ends after %d receipts, but it once had %d, so it was cut", v.tree.Size, pin.Size)
		}
	}
	return v.checkPins()
}

func (v *verifier) take(line []byte) error {
	switch {
	case v.sealed:
		return errors.New("it comes after the bundle's seal")
	case v.bundle && v.passed == 0:
		return v.takeHeader(line)
	case v.bundle && bytes.HasPrefix(line, []byte(sealPrefix)):
		return v.takeSeal(line)
	}
	v.batch, v.batchSize = append(v.batch, checked{line: bytes.Clone(line)}), v.batchSize+len(line)+1
	if v.batchSize < batchBytes {
		return nil
	}
	return v.flush()
}

func (v *verifier) takeHeader(line []byte) (err error) {
	if v.report.Key, err = parseHeader(line); err != nil {
		return err
	}
	if v.pins.Key != nil && !v.pins.Key.Equal(v.report.Key) {
		return fmt.Errorf("the bundle's key is %x, not the pinned one", []byte(v.report.Key))
	}
	v.passed++
	return nil
}

func (v *verifier) takeSeal(line []byte) error {
	if err := v.flush(); err != nil {
		return err
	}
	if err := checkSeal(line, v.tree.Checkpoint(), v.report.Key); err != nil {
		return err
	}
	v.passed, v.sealed = v.passed+1, true
	return nil
}

// flush checks each line of the batch by itself, in parallel, and then their order.
func (v *verifier) flush() error {
	batch, workers := v.batch, runtime.GOMAXPROCS(0)
	v.batch, v.batchSize = v.batch[:0], 0
	var group sync.WaitGroup
	for first := range min(workers, len(batch)) {
		group.Go(func() {
			for i := first; i < len(batch); i += workers {
				c := &batch[i]
				if c.receipt, c.err = Parse(c.line); c.err == nil {
					c.body, c.err = c.receipt.Check(v.report.Key)
				}
			}
		})
	}
	group.Wait()
	for _, c := range batch {
		if c.err != nil {
			return c.err
		}
		if err := v.follow(c.receipt, c.body); err != nil {
			return err
		}
		v.passed++
	}
	return nil
}

func (v *verifier) follow(r *Receipt, body *Body) error {
	if err := cmp.Or(v.checkPins(), v.tree.Add(r), v.panels.follow(r, body)); err != nil {
		return err
	}
	switch {
	case r.Erased() && !r.Kind.Erasable():
		return fmt.Errorf("its body is erased, which a %s's may never be", r.Kind)
	case r.Erased():
		v.unexplained.SetBit(&v.unexplained, int(r.Index), 1)
	case r.Kind == Redaction:
		if body.Erases.Index < 0 || v.unexplained.Bit(int(body.Erases.Index)) == 0 {
			return errors.New("it records the redaction of a body that is not erased")
		}
		v.unexplained.SetBit(&v.unexplained, int(body.Erases.Index), 0)
		v.report.Erased++
	case r.Kind != Incident:
	case body.Incident == Unrecorded:
		v.report.Unrecorded += body.Missing
	case body.Incident == Lost:
		v.report.Lost += body.Missing
	default:
		v.report.Incidents++
	}
	return nil
}

func (v *verifier) checkPins() error {
	for _, pin := range v.pins.Checkpoints {
		if pin.Size == v.tree.Size && pin.Root != v.tree.Root() {
			return fmt.Errorf("the %d receipts before it are not those of checkpoint %s", pin.Size, pin)
		}
	}
	return nil
}
