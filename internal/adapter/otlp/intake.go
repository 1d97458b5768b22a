package otlp

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// batchSize bounds the verdicts that are in memory at once.
const batchSize = 1024

// An Intake shows traces to a gate, and tells a person of each gap. It is safe for concurrent use.
type Intake struct {
	Gate *caveat.Gate
	Out  io.Writer

	mu                                   sync.Mutex
	spans, calls, matched, repeats, gaps int
}

func (in *Intake) take(e *export) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.spans += e.spans
	for batch := range slices.Chunk(e.calls, batchSize) {
		for i, seen := range in.Gate.Witness(batch) {
			if seen.Receipt == "" {
				return seen.Err
			}
			in.count(&batch[i], &seen)
		}
	}
	return nil
}

func (in *Intake) count(call *caveat.Span, seen *caveat.Sighting) {
	in.calls++
	if seen.Repeat {
		in.repeats++
	}
	if seen.Match != "" {
		in.matched++
	}
	if seen.Gap {
		in.gaps++
		fmt.Fprintf(in.Out, "%s  receipt gap  %s\n", seen.Receipt, action.Printable(fmt.Sprintf("%.100s: %s", call.Tool, seen.Reason)))
	}
}

// Summarize prints the totals, and reports whether every gated act had its receipt.
func (in *Intake) Summarize() (whole bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	fmt.Fprintf(in.Out, "spans: %d, tool calls: %d, matched to a receipt: %d, gated with no receipt: %d", in.spans, in.calls, in.matched, in.gaps)
	if in.repeats > 0 {
		fmt.Fprintf(in.Out, ", already on record: %d", in.repeats)
	}
	fmt.Fprintln(in.Out)
	if in.calls == 0 {
		fmt.Fprintf(in.Out, "No span has %s = %s. Turn on your framework's GenAI instrumentation.\n", operationName, executeTool)
	}
	return in.gaps == 0
}
