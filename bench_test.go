package caveat_test

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

var corpus = flag.String("commands", "", `JSON Lines file whose rows have a "command", for BenchmarkExplain`)

func BenchmarkExplain(b *testing.B) {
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
	p := gatetest.New(b)
	batch := p.Gate.Batch()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		batch.Explain(caveat.Event{Runtime: action.RuntimeShell, Command: commands[i%len(commands)], Cwd: p.Project})
	}
}
