package receipt_test

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/caveat-gate/caveat/receipt"
)

var bundlePath = flag.String("bundle", "testdata/bundle-1.jsonl", "the bundle that BenchmarkVerify checks")

func BenchmarkVerify(b *testing.B) {
	bundle, err := os.ReadFile(*bundlePath)
	var report receipt.Report
	for err == nil && b.Loop() {
		report, err = receipt.Verify(bytes.NewReader(bundle), receipt.Pins{})
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(report.Receipts)*float64(b.N)/b.Elapsed().Seconds(), "receipts/s")
}
