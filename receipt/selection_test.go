package receipt_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/receipt"
)

func prompts(t testing.TB, count int) *draft {
	d := &draft{t: t}
	for range count {
		d.add(receipt.Prompt, &receipt.Body{})
	}
	return d
}

func only(indexes ...int64) func(*receipt.Receipt) bool {
	return func(r *receipt.Receipt) bool { return slices.Contains(indexes, r.Index) }
}

func TestAnySelectionProvesTheSameCheckpoint(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 40 {
		d := prompts(t, size)
		for range 5 {
			var included int64
			sparseness := 1 + random.IntN(12)
			bundle := d.write(&receipt.Selection{Session: "s"}, func(*receipt.Receipt) bool {
				include := random.IntN(sparseness) == 0
				if include {
					included++
				}
				return include
			})
			report, err := receipt.Verify(bytes.NewReader(bundle), receipt.Pins{Checkpoints: []receipt.Checkpoint{d.tree.Checkpoint()}})
			if err != nil || report.Receipts != included || report.Selection.Session != "s" {
				t.Fatalf("got %+v, %v for\n%s", report, err, bundle)
			}
		}
	}
}

func TestASelectionGrowsWithTheLogarithmOfWhatItOmits(t *testing.T) {
	if lines := bytes.Count(prompts(t, 1024).write(&receipt.Selection{}, only(500)), []byte("\n")); lines != 1+10+1+1 {
		t.Errorf("got %d lines", lines)
	}
}

func TestNoByteOfASelectionCanChange(t *testing.T) {
	bundle := prompts(t, 7).write(&receipt.Selection{Session: "s"}, only(2))
	for at, old := range bundle {
		for _, edited := range [][]byte{slices.Concat(bundle[:at], []byte{old ^ 1}, bundle[at+1:]), slices.Concat(bundle[:at], []byte{' '}, bundle[at:])} {
			if failsAt(edited, receipt.Pins{}) == 0 {
				t.Fatalf("an edit at byte %d verifies:\n%s", at, edited)
			}
		}
	}
}

func TestNobodyElseCanOmitAReceipt(t *testing.T) {
	d := prompts(t, 3)
	omitted := fmt.Sprintf(`{"omitted":1,"root":"%s"}`, d.receipts[1].Subtree().Root)
	for _, bundle := range [][]byte{d.bundle(), d.write(&receipt.Selection{}, only(0, 1))} {
		if failsAt(bytes.Replace(bundle, d.receipts[1].Line(), []byte(omitted), 1), receipt.Pins{}) == 0 {
			t.Errorf("it verifies without a receipt:\n%s", bundle)
		}
	}
}

func TestAPinAmongOmittedReceiptsIsNotTakenAsChecked(t *testing.T) {
	bundle := prompts(t, 9).write(&receipt.Selection{}, only(8))
	_, err := receipt.Verify(bytes.NewReader(bundle), receipt.Pins{Checkpoints: []receipt.Checkpoint{{Size: 3}}})
	if err == nil || !strings.Contains(err.Error(), "--checkpoint") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsNoBundleIsRefusedWithItsCause(t *testing.T) {
	bundle := string(prompts(t, 1).bundle())
	for want, text := range map[string]string{
		`"caveat.bundle/2"`: strings.Replace(bundle, "bundle/1", "bundle/2", 1),
		"CRLF":              strings.ReplaceAll(bundle, "\n", "\r\n"),
		"byte order mark":   "\uFEFF" + bundle,
		"first line":        "{}\n",
		"no subtree":        `{"schema":"caveat.selection/1","key":"` + strings.Repeat("0", 64) + `","selection":{}}` + "\n" + `{"omitted":4611686018427387904,"root":"` + strings.Repeat("0", 64) + `"}` + "\n",
	} {
		if _, err := receipt.Verify(strings.NewReader(text), receipt.Pins{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func FuzzVerify(f *testing.F) {
	whole, part := sample(f).bundle(), prompts(f, 5).write(&receipt.Selection{}, only(3))
	f.Add(whole)
	f.Add(part)
	f.Fuzz(func(t *testing.T, bundle []byte) {
		report, err := receipt.Verify(bytes.NewReader(bundle), receipt.Pins{Key: signer(0).Public()})
		if err == nil && report.Checkpoint.Size != 3 && report.Checkpoint.Size != 5 {
			t.Errorf("a bundle that was never signed verifies:\n%s", bundle)
		}
	})
}
