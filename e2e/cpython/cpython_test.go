//go:build e2e

package cpython

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/e2e/world"
)

var (
	seed     = flag.Uint64("seed", 1, "of the generated programs")
	programs = flag.Int("programs", 15000, "how many to generate")
)

const (
	imports = "from datetime import datetime, date, time, timedelta, timezone\nfrom dataclasses import dataclass, field\nfrom enum import Enum\n"
	// end follows the output of each program.
	end = "\n--- end ---\n"
	// driver runs the programs on its input, each with variables of its own.
	driver = "import sys\nfor p in sys.stdin.read().split('\\0'): exec(p, {'__name__': '__main__'}); print(end=sys.argv[1])"
)

func TestGeneratedPrograms(t *testing.T) {
	g := newGenerator(*seed)
	sources := make([]string, *programs)
	for i := range sources {
		sources[i] = g.program()
	}
	compare(t, sources)
}

// The written programs cover syntax and classes, which the generator does not vary.
func TestWrittenPrograms(t *testing.T) {
	text, err := os.ReadFile("testdata/programs.txt")
	world.Must(t, err)
	compare(t, strings.Split(string(text), "\n---\n"))
}

// compare runs each program inside a try, so that only an exception's type is compared.
func compare(t *testing.T, sources []string) {
	wrapped := make([]string, len(sources))
	for i, source := range sources {
		wrapped[i] = imports + "try:\n" + indent(source) + "\nexcept Exception as e:\n    print('raised', type(e).__name__)\n"
	}
	python := exec.CommandContext(t.Context(), world.Installed(t, "CAVEAT_E2E_PYTHON"), "-I", "-X", "utf8", "-W", "ignore", "-c", driver, end)
	python.Stdin, python.Stderr, python.Env, python.Dir = strings.NewReader(strings.Join(wrapped, "\x00")), os.Stderr, []string{"TZ=UTC"}, t.TempDir()
	out, err := python.Output()
	world.Must(t, err)
	wanted, wrong, raised := strings.Split(string(out), end), 0, 0
	for i, source := range wrapped {
		if strings.Contains(wanted[i], "raised ") {
			raised++
		}
		if got := run(t, source); got != wanted[i] {
			if wrong++; wrong <= 25 {
				t.Errorf("%s\nprinted %q\nCPython %q", sources[i], got, wanted[i])
			}
		}
	}
	t.Logf("%d programs, %d of which raise; %d differ", len(sources), raised, wrong)
	if raised > len(sources)/3 {
		t.Error("too many programs raise for their values to be compared")
	}
}

func run(t *testing.T, source string) string {
	agent, err := camel.New(camel.Options{})
	world.Must(t, err)
	result, err := agent.Run(t.Context(), source)
	if err != nil {
		return fmt.Sprint(result.Printed, err)
	}
	return result.Printed
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
