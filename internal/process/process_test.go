package process

import (
	"os"
	"strings"
	"testing"
)

func TestLineageStartsWithThisProcess(t *testing.T) {
	var ids []int
	for p := range Lineage(os.Getpid()) {
		if ids = append(ids, p.ID); p.Started == "" {
			t.Errorf("%+v has no start", p)
		}
	}
	if len(ids) < 2 || ids[0] != os.Getpid() || ids[1] != os.Getppid() || arguments(ids[0])[0] != os.Args[0] {
		t.Errorf("got %v", ids)
	}
}

func TestOnlyTheProgramIsTheAgent(t *testing.T) {
	for command, want := range map[string]bool{
		"claude -p hi": true, "/home/a/.local/share/claude/versions/2.1.0": true, "node --no-warnings /usr/bin/claude": true,
		"node /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js": true,
		"-zsh": false, "python3 harness.py claude": false, "node test.js claude": false, "node": false, "tmux new claude": false,
	} {
		if runs(strings.Fields(command), "claude") != want {
			t.Errorf("%q: want %v", command, want)
		}
	}
}
