package receipt_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/receipt"
)

type signer byte

func (s signer) key() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(s)}, ed25519.SeedSize))
}
func (s signer) Public() []byte             { return s.key()[ed25519.SeedSize:] }
func (s signer) Sign(message []byte) []byte { return ed25519.Sign(s.key(), message) }

// A draft is a log in memory, whose holder may sign anything.
type draft struct {
	t        testing.TB
	signer   signer
	tree     receipt.Tree
	receipts []*receipt.Receipt
}

func (d *draft) add(kind receipt.Kind, body *receipt.Body) *receipt.Receipt {
	r, err := receipt.New(&d.tree, kind, body, d.signer)
	if err == nil {
		err = d.tree.Add(r)
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.receipts = append(d.receipts, r)
	return r
}

func call(args ...string) *receipt.Body {
	act := action.Act{
		Schema: action.Schema, Flow: action.Step{Op: action.OpCall, Args: args},
		Actions: []action.Action{{Category: action.Deployment, System: "git", Operation: "push"}},
	}
	encoded, _ := act.Encode()
	return &receipt.Body{Decision: action.Ask, Act: encoded, Fingerprint: action.Fingerprint(encoded), EffectKey: act.EffectKey()}
}

func (d *draft) bundle() []byte { return d.write(nil, func(*receipt.Receipt) bool { return true }) }

func (d *draft) write(selection *receipt.Selection, include func(*receipt.Receipt) bool) []byte {
	var out bytes.Buffer
	w, err := receipt.NewWriter(&out, receipt.Header{Key: signer(0).Public(), Selection: selection})
	for _, r := range d.receipts {
		if include(r) {
			w.Include(r.Line())
		} else {
			w.Omit(r)
		}
	}
	if err := errors.Join(err, w.Seal(d.tree.Checkpoint(), d.signer)); err != nil {
		d.t.Fatal(err)
	}
	return out.Bytes()
}

// sample has a receipt in each state: whole, erased, and the redaction of that.
func sample(t testing.TB) *draft {
	d := &draft{t: t}
	d.add(receipt.Call, call("git", "push", "é\n"))
	erased := d.add(receipt.Call, call("login", "hunter2"))
	erased.Salt, erased.Body = nil, nil
	d.add(receipt.Redaction, &receipt.Body{Erases: erased.Ref})
	return d
}

// failsAt returns the line at which a bundle fails, or 0 if it verifies.
func failsAt(bundle []byte, pins receipt.Pins) int {
	_, err := receipt.Verify(bytes.NewReader(bundle), pins)
	if failure, ok := errors.AsType[*receipt.Error](err); ok {
		return int(failure.Line)
	}
	return 0
}

func TestReport(t *testing.T) {
	d := sample(t)
	d.add(receipt.Incident, &receipt.Body{Incident: receipt.Unrecorded, Missing: 2})
	d.add(receipt.Incident, &receipt.Body{Incident: receipt.Lost, Missing: 3})
	d.add("from_the_future", &receipt.Body{})
	report, err := receipt.Verify(bytes.NewReader(d.bundle()), receipt.Pins{})
	if err != nil || report.Checkpoint != d.tree.Checkpoint() || report.Erased != 1 || report.Unrecorded != 2 || report.Lost != 3 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestEveryEditOfAByteFailsAtItsLine(t *testing.T) {
	bundle := sample(t).bundle()
	for at, old := range bundle {
		line := 1 + bytes.Count(bundle[:at], []byte("\n"))
		for name, edited := range map[string][]byte{
			"change":  slices.Concat(bundle[:at], []byte{old ^ 1}, bundle[at+1:]),
			"case":    slices.Concat(bundle[:at], []byte{old ^ 0x20}, bundle[at+1:]),
			"space":   slices.Concat(bundle[:at], []byte{' '}, bundle[at:]),
			"removal": slices.Concat(bundle[:at], bundle[at+1:]),
			"cut":     bundle[:at],
		} {
			// Another well-formed key shows only at the first signature.
			if got := failsAt(edited, receipt.Pins{}); got != line && (line != 1 || got != 2) {
				t.Fatalf("%s at byte %d of line %d: failed at line %d", name, at, line, got)
			}
		}
	}
}

func TestEveryChangeOfLinesFails(t *testing.T) {
	lines := slices.Collect(bytes.Lines(sample(t).bundle()))
	other := slices.Collect(bytes.Lines(sample(t).bundle()))
	expect := func(name string, line int, parts ...[][]byte) {
		t.Helper()
		if got := failsAt(bytes.Join(slices.Concat(parts...), nil), receipt.Pins{}); got != line {
			t.Errorf("%s: failed at line %d, want %d", name, got, line)
		}
	}
	expect("nothing", 0, lines)
	for i := range lines {
		expect(fmt.Sprint("removing ", i), i+1, lines[:i], lines[i+1:])
		expect(fmt.Sprint("repeating ", i), i+2, lines[:i+1], lines[i:])
		expect(fmt.Sprint("a blank line after ", i), i+2, lines[:i+1], [][]byte{[]byte("\n")}, lines[i+1:])
		for j := i + 1; j < len(lines); j++ {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			expect(fmt.Sprint("swapping ", i, j), i+1, swapped)
		}
	}
	expect("splicing another log with the same key", 3, lines[:2], other[2:])
	expect("blanking a body", 2, lines[:1], [][]byte{receipt.Erase(lines[1]), []byte("\n")}, lines[2:])
	expect("blanking a redaction", 4, lines[:3], [][]byte{receipt.Erase(lines[3]), []byte("\n")}, lines[4:])
}

func TestCutBundleCannotBeSealedWithAReceiptsSignature(t *testing.T) {
	d := sample(t)
	lines := slices.Collect(bytes.Lines(d.bundle()))
	for _, r := range d.receipts {
		forged := fmt.Appendf(slices.Concat(lines[:2]...), `{"size":1,"root":"%s","signature":"%x"}`+"\n", d.receipts[1].Previous, r.Signature)
		if got := failsAt(forged, receipt.Pins{}); got != 3 {
			t.Errorf("failed at line %d, want 3", got)
		}
	}
}

func TestSignedFalsehoodsFail(t *testing.T) {
	for want, lie := range map[string]func(*draft, *receipt.Body){
		"fingerprint": func(_ *draft, body *receipt.Body) { body.Act = call("git", "status").Act },
		"effect key":  func(_ *draft, body *receipt.Body) { body.EffectKey = body.Fingerprint },
		"of its act":  func(_ *draft, body *receipt.Body) { body.Act = nil },
		"not erased": func(d *draft, body *receipt.Body) {
			d.add(receipt.Redaction, &receipt.Body{Erases: d.add(receipt.Call, body).Ref})
		},
	} {
		d, body := &draft{t: t}, call("git", "push")
		lie(d, body)
		d.add(receipt.Call, body)
		if _, err := receipt.Verify(bytes.NewReader(d.bundle()), receipt.Pins{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

func TestPins(t *testing.T) {
	d := &draft{t: t}
	empty := d.tree.Checkpoint()
	d.add(receipt.Call, call("a"))
	early, short := d.tree.Checkpoint(), d.bundle()
	d.add(receipt.Call, call("b"))
	rewritten := &draft{t: t}
	rewritten.add(receipt.Call, call("a"))
	rewritten.add(receipt.Call, call("b"))
	pin := func(checkpoints ...receipt.Checkpoint) receipt.Pins { return receipt.Pins{Checkpoints: checkpoints} }

	for name, test := range map[string]struct {
		bundle []byte
		pins   receipt.Pins
		passes bool
	}{
		"own key":          {d.bundle(), receipt.Pins{Key: d.signer.Public()}, true},
		"other key":        {d.bundle(), receipt.Pins{Key: signer(1).Public()}, false},
		"own checkpoints":  {d.bundle(), pin(empty, early, d.tree.Checkpoint()), true},
		"cut and resealed": {short, pin(d.tree.Checkpoint()), false},
		"rewritten early":  {rewritten.bundle(), pin(early), false},
		"rewritten last":   {rewritten.bundle(), pin(d.tree.Checkpoint()), false},
	} {
		if passes := failsAt(test.bundle, test.pins) == 0; passes != test.passes {
			t.Errorf("%s: verifies = %v", name, passes)
		}
	}
	if parsed, err := receipt.ParseCheckpoint(early.String()); err != nil || parsed != early {
		t.Errorf("got %v, %v; want %v", parsed, err, early)
	}
}

func TestTreeAgreesWithTlog(t *testing.T) {
	d := &draft{t: t}
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	for size := range int64(70) {
		if want, err := tlog.TreeHash(size, reader); err != nil || receipt.Hash(want) != d.tree.Root() {
			t.Fatalf("size %d: got %v, want %x, %v", size, d.tree.Root(), want[:], err)
		}
		hashes, err := tlog.StoredHashes(size, d.add(receipt.Prompt, &receipt.Body{}).Leaf(), reader)
		if err != nil {
			t.Fatal(err)
		}
		stored = append(stored, hashes...)
	}
}

func TestFailureIsPlacedAcrossBatches(t *testing.T) {
	d := &draft{t: t}
	for range 40 {
		d.add(receipt.Call, call(strings.Repeat("x", 20<<10)))
	}
	if got := failsAt(d.bundle(), receipt.Pins{}); got != 0 {
		t.Fatalf("failed at line %d", got)
	}
	d.receipts[30].Signature[0]++
	d.receipts[33].Signature[0]++
	if got := failsAt(d.bundle(), receipt.Pins{}); got != 32 {
		t.Errorf("failed at line %d, want 32", got)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessLineIsRefused(t *testing.T) {
	if _, err := receipt.Verify(endless{}, receipt.Pins{}); err == nil || !strings.Contains(err.Error(), "at most") {
		t.Errorf("got %v", err)
	}
}

// The file must never be regenerated: it is the promise that old bundles keep verifying.
func TestFirstFormatStillVerifies(t *testing.T) {
	bundle, err := os.ReadFile("testdata/bundle-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	if report, err := receipt.Verify(bytes.NewReader(bundle), receipt.Pins{}); err != nil || report.Erased != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func FuzzOnlyOneSpellingParses(f *testing.F) {
	for _, r := range sample(f).receipts {
		f.Add(r.Line())
	}
	f.Add([]byte(`{"id":"","index":-1,"kind":"a","digest":"`))
	f.Fuzz(func(t *testing.T, line []byte) {
		erased := receipt.Erase(line)
		r, err := receipt.Parse(line)
		if err != nil {
			return
		}
		r.Salt, r.Body = nil, nil
		if !bytes.Equal(r.Line(), erased) {
			t.Errorf("%s is erased as %s", line, erased)
		}
	})
}
