//go:build e2e

package hosts

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/e2e/world"
)

// BenchmarkHook times each host's whole hook process, receipt included, turn about with an empty Go program.
func BenchmarkHook(b *testing.B) {
	w := world.New(b)
	w.Write("empty.go", "package main\n\nfunc main() {}\n")
	empty := filepath.Join(w.Home, "empty")
	world.Must(b, exec.Command("go", "build", "-o", empty, empty+".go").Run())
	const common = `"session_id":"s","cwd":%q,"tool_input":{"command":%q}}`
	for _, each := range [][2]string{
		{"claude", `{"hook_event_name":"PreToolUse","tool_use_id":"t","tool_name":"Bash",` + common},
		{"codex", `{"hook_event_name":"PreToolUse","tool_use_id":"t","tool_name":"Bash",` + common},
		{"gemini", `{"hook_event_name":"BeforeTool","tool_name":"run_shell_command",` + common},
		{"copilot", `{"sessionId":"s","cwd":%q,"toolName":"bash","toolArgs":{"command":%q}}`},
		{"opencode", `{"directory":%q,"input":{"sessionID":"s","callID":"t","tool":"bash"},"output":{"args":{"command":%q}}}`},
		{"cursor", `{"hook_event_name":"preToolUse","tool_use_id":"t","tool_name":"Shell",` + common},
	} {
		for _, command := range []string{"git status", push} {
			b.Run(each[0]+"/"+command, func(b *testing.B) {
				timed := func(program string, args ...string) float64 {
					cmd := w.Command(program, args...)
					cmd.Stdin = strings.NewReader(fmt.Sprintf(each[1], w.Project, command))
					start := time.Now()
					answer, err := cmd.Output()
					took := time.Since(start)
					if err != nil || program != empty && strings.Contains(string(answer), "caveat approve") != (command == push) {
						b.Fatalf("%v: %s", err, answer)
					}
					return took.Seconds() * 1000
				}
				var hook, floor []float64
				for b.Loop() {
					hook, floor = append(hook, timed(w.Caveat, "hook", each[0])), append(floor, timed(empty))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(hook), "ms")
				b.ReportMetric(median(hook)/median(floor), "x-empty")
			})
		}
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
