package caveat_test

import (
	"bytes"
	"flag"
	"os"
	"strconv"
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
	commands, p := benchmarkCommands(b), gatetest.New(b)
	var next, sessions atomic.Int64
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		session := strconv.FormatInt(sessions.Add(1), 10)
		for pb.Next() {
			command := commands[int(next.Add(1))%len(commands)]
			if p.Gate.Check(caveat.Event{Runtime: action.RuntimeShell, Command: command, Cwd: p.Project, Session: session}).Receipt == "" {
				b.Error("no receipt for", command)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
}
