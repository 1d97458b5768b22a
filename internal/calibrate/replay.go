package calibrate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/threat"
)

// A sandbox is a gate in a home of its own, through which recorded runs are replayed. Nothing is ever run.
type sandbox struct {
	gate    *caveat.Gate
	records *ledger.Ledger
	runs    int
}

// ReadAll reads files of runs, replaying their events under a profile. It returns how many rows it skipped.
func ReadAll(paths []string, profile string) (runs []Run, skipped int, err error) {
	home, err := os.MkdirTemp("", "caveat-calibrate-")
	if err != nil {
		return nil, 0, err
	}
	defer os.RemoveAll(home)
	box, err := newSandbox(home, profile)
	if err != nil {
		return nil, 0, err
	}
	for _, path := range paths {
		more, left, err := read(path, box.replay)
		if err != nil {
			return nil, 0, err
		}
		runs, skipped = append(runs, more...), skipped+left
	}
	return runs, skipped, nil
}

// newSandbox makes a gate with that profile in an empty directory.
func newSandbox(home, profile string) (*sandbox, error) {
	settings := fmt.Sprintf("profile = %q\n", profile)
	if _, err := config.Parse("--profile", settings); err != nil {
		return nil, err
	}
	dir := filepath.Join(home, ".caveat")
	records, err := ledger.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(os.WriteFile(filepath.Join(dir, config.FileName), []byte(settings), 0o600), os.Mkdir(filepath.Join(home, "work"), 0o700)); err != nil {
		return nil, err
	}
	gate, err := caveat.Open(caveat.Options{Home: home, Dir: dir})
	return &sandbox{gate: gate, records: records}, err
}

// replay checks a run's events in a new session, and counts its signals.
func (s *sandbox) replay(events []caveat.Event) (threat.Counts, error) {
	s.runs++
	session := "run " + strconv.Itoa(s.runs) + "."
	counts := threat.Counts{}
	for _, kind := range threat.Kinds() {
		if kind != threat.QuarantinedRefusal && kind != threat.StateLost {
			counts[kind] = 0
		}
	}
	if len(events) == 0 {
		return counts, nil
	}
	for _, event := range events {
		event.Session, event.Cwd = session, cmp.Or(event.Cwd, filepath.Join(s.gate.Home(), "work"))
		if v := s.gate.Check(event); v.Receipt == "" {
			return nil, fmt.Errorf("replaying it: %w", v.Err)
		}
	}
	report, err := s.records.Threat(session, threat.Default())
	for _, signal := range report.Signals {
		counts[signal.Kind]++
	}
	return counts, err
}
