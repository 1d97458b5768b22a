//go:build e2e

package bash

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/e2e/world"
)

var (
	seed     = flag.Uint64("seed", 1, "of the generated programs")
	programs = flag.Int("programs", 800, "how many to generate for each property")
)

// spellings is how many ways each program is written, in search of one fingerprint for two.
const spellings = 8

func TestEveryCallIsPredicted(t *testing.T) {
	s := newSandbox(t)
	var calls, full, excused int
	for number := range *programs {
		program := generate(*seed, number, 0, false)
		predicted, coverage := predict(program, s.dir)
		made := s.run(program)
		calls += len(made)
		missed, found := unforeseen(predicted, made)
		switch {
		case coverage == action.Full && found:
			t.Errorf("program %d:\n%s\ncalls %v\nbut the predictions are:\n%s", number, program, missed, lines(predicted))
		case coverage == action.Full:
			full++
		case found:
			excused++
			t.Logf("program %d has %s coverage:\n%s\ncalls %v\nbut the predictions are:\n%s", number, coverage, program, missed, lines(predicted))
		}
	}
	t.Logf("%d programs made %d calls; %d had full coverage; %d of the rest made a call that was not predicted", *programs, calls, full, excused)
	if full < *programs/2 {
		t.Errorf("only %d of %d programs had full coverage", full, *programs)
	}
}

func TestOneFingerprintMakesTheSameCalls(t *testing.T) {
	s := newSandbox(t)
	gate, err := caveat.Open(caveat.Options{Home: s.dir, Dir: t.TempDir()})
	world.Must(t, err)
	fingerprint := func(program string) string {
		v := gate.Explain(caveat.Event{Runtime: action.RuntimeShell, Command: program, Cwd: s.dir})
		world.Must(t, v.Err)
		return v.Fingerprint
	}
	var texts []string
	for i := range *programs * 2 {
		texts = append(texts, generate(*seed, i/spellings, i%spellings, true))
	}
	pairs, clashes := s.clashes(texts, fingerprint)
	for _, clash := range clashes {
		t.Error(clash)
	}
	t.Logf("%d of %d programs had the fingerprint of an earlier one with other text", pairs, len(texts))
	if pairs < len(texts)/20 {
		t.Errorf("only %d programs shared a fingerprint", pairs)
	}
}

// clashes compares each program with the first that has its fingerprint. It returns how many it
// compared, and describes those that make other calls.
func (s sandbox) clashes(programs []string, fingerprint func(string) string) (pairs int, clashes []string) {
	first, calls := map[string]string{}, map[string]string{}
	for _, program := range programs {
		if _, seen := calls[program]; seen {
			continue
		}
		key := fingerprint(program)
		twin, shared := first[key]
		if !shared {
			first[key], calls[program] = program, ""
			continue
		}
		if calls[twin] == "" {
			calls[twin] = s.transcript(twin)
		}
		calls[program] = s.transcript(program)
		if pairs++; calls[program] != calls[twin] {
			clashes = append(clashes, "one fingerprint for\n"+twin+"\n"+calls[twin]+"\nand\n"+program+"\n"+calls[program])
		}
	}
	return pairs, clashes
}

// transcript spells a program's calls in order, unless a pipe leaves their order open.
func (s sandbox) transcript(program string) string {
	made := s.run(program)
	if strings.Contains(program, " | ") {
		slices.SortFunc(made, func(a, b record) int { return strings.Compare(a.String(), b.String()) })
	}
	return lines(made)
}

func lines(records []record) string {
	var text strings.Builder
	for _, each := range records {
		text.WriteString("  " + each.String() + "\n")
	}
	return text.String()
}

func TestAWrongPredictionIsCaught(t *testing.T) {
	s := newSandbox(t)
	const program = `cd sub; x=p sip 'p q' k1.t <<< r`
	made := s.run(program)
	for _, each := range [][2]string{{"cd sub", ":"}, {"x=p", "x=q"}, {"x=p", ""}, {"'p q'", "p q"}, {"k1.t", "m*"}, {"k1.t", ""}, {"<<< r", "<<< s"}, {"sip", ":"}} {
		predicted, _ := predict(strings.Replace(program, each[0], each[1], 1), s.dir)
		if _, found := unforeseen(predicted, made); !found {
			t.Errorf("a model that reads %q as %q passes", each[0], each[1])
		}
	}
}

func TestAWrongFingerprintIsCaught(t *testing.T) {
	var texts []string
	for i := range 10 * spellings {
		texts = append(texts, generate(1, i/spellings, i%spellings, true))
	}
	withoutQuotes := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace
	if _, clashes := newSandbox(t).clashes(append(texts, `rec 'p q'`, `rec p q`), withoutQuotes); len(clashes) == 0 {
		t.Error("a fingerprint that ignores quoting passes")
	}
}
