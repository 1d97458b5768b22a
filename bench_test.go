package caveat_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

var corpus = flag.String("commands", "", `JSON Lines file whose rows have a "command", for the benchmarks`)

func benchmarkCommands(b *testing.B) []string {
	commands := []string{"git status --short", "cd src && grep -rn TODO . | sort | head -20", "rm -rf build", "git push --force origin main"}
	if *corpus != "" {
		text, err := os.ReadFile(*corpus)
		if err != nil {
			b.Fatal(err)
		}
		commands = nil
		for line := range bytes.Lines(text) {
			var event caveat.Event
			if err := json.Unmarshal(line, &event); err != nil {
				b.Fatal(err)
			}
			commands = append(commands, event.Command)
		}
	}
	return commands
}

func BenchmarkExplain(b *testing.B) {
	commands, p := benchmarkCommands(b), gatetest.New(b)
	batch := p.Gate.Batch()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		batch.Explain(caveat.Event{Runtime: action.RuntimeShell, Command: commands[i%len(commands)], Cwd: p.Project})
	}
}

// BenchmarkCheck makes signed decisions on every core, each in a session of its own.
func BenchmarkCheck(b *testing.B) {
	commands, tools := benchmarkCommands(b), []string{"get_order", "github.list_issues", "search_docs", "stripe.refunds.create"}
	for name, event := range map[string]func(int) caveat.Event{
		"commands": func(i int) caveat.Event {
			return caveat.Event{Runtime: action.RuntimeShell, Command: commands[i%len(commands)]}
		},
		"tools": func(i int) caveat.Event {
			return caveat.Event{Runtime: action.RuntimeSDK, Tool: tools[i%len(tools)], Arguments: fmt.Appendf(nil, `{"id":"item_%d"}`, i%100)}
		},
	} {
		b.Run(name, func(b *testing.B) {
			p := gatetest.New(b)
			var next, sessions atomic.Int64
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				session := fmt.Sprint(sessions.Add(1))
				for pb.Next() {
					call := event(int(next.Add(1)))
					if call.Cwd, call.Session = p.Project, session; p.Gate.Check(call).Receipt == "" {
						b.Error("no receipt for", call)
					}
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
		})
	}
}
