package syntax

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

var corpus = flag.String("corpus", "", "a file of JSON lines, each with a plan under \"code\"")

// BenchmarkCorpus fails unless every plan parses:
//
//	go test ./camel/internal/syntax -run '^$' -bench . -args -corpus FILE
func BenchmarkCorpus(b *testing.B) {
	if *corpus == "" {
		b.Skip("give -corpus FILE")
	}
	data, err := os.ReadFile(*corpus)
	if err != nil {
		b.Fatal(err)
	}
	var plans []string
	for line := range strings.Lines(string(data)) {
		var entry struct {
			Code string `json:"code"`
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Code == "" {
			b.Fatalf("line %d has no plan: %v", len(plans)+1, err)
		}
		plans = append(plans, entry.Code)
	}
	for b.Loop() {
		for i, plan := range plans {
			if _, err := Parse(plan); err != nil {
				b.Fatalf("plan %d: %s", i+1, err.Message)
			}
		}
	}
	b.ReportMetric(float64(len(plans)), "plans")
}
