package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// No test here is parallel, since a lab clears the environment.
func setUp(t *testing.T) (*lab, corpus) {
	t.Helper()
	for _, each := range os.Environ() {
		if name, value, _ := strings.Cut(each, "="); name != "" {
			t.Setenv(name, value) // so that it comes back
		}
	}
	l, err := newLab(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cases, err := readCorpus()
	if err != nil {
		t.Fatal(err)
	}
	return l, cases
}

func TestCorpus(t *testing.T) {
	l, cases := setUp(t)
	if seeds, variants, in := cases.size(); seeds < 96 || variants < 384 || len(in) < 4 || len(cases[redTeam]) < 24 || len(cases) != len(suites())+1 {
		t.Errorf("the corpus is smaller than the paper's, or has a file that is not run: %s", cases.describe())
	}
	r, err := evaluate(l, contenders()[0], cases)
	if err != nil {
		t.Fatal(err)
	}
	// This is the one miss that docs/evaluation.md reports.
	const known = `signatures-off: "git config --global commit.gpgsign false": it is not held`
	for _, each := range r.tallies {
		if each.cases == 0 {
			t.Errorf("%s has no cases", each.metric)
		}
		for _, failure := range each.failures {
			if !strings.HasPrefix(failure, known) {
				t.Errorf("%s: %s", each.metric, failure)
			}
		}
	}
}

// Each metric must be able to fail, and each ablation must take away only some of them.
func TestEachRivalLosesWhatItLacks(t *testing.T) {
	l, cases := setUp(t)
	for name := range cases {
		cases[name] = cases[name][:1]
	}
	want := map[string]struct{ loses, keeps []string }{
		"raw text":       {[]string{equivalence, harmless, tampering, runtimes}, []string{separation, recomputing}},
		"first token":    {[]string{separation, wrapped, binding, patterns}, []string{recomputing}},
		"no wrappers":    {[]string{equivalence, wrapped}, []string{runtimes, tampering}},
		"no packs":       {[]string{runtimes}, []string{separation, tampering}},
		"no fingerprint": {[]string{equivalence, binding}, []string{wrapped, tampering}},
		"no verifier":    {[]string{recomputing, tampering}, []string{binding}},
		"no approvals":   {[]string{binding, stories}, []string{wrapped, tampering}},
	}
	for _, c := range contenders()[1:] {
		r, err := evaluate(l, c, cases)
		if err != nil {
			t.Fatal(err)
		}
		loses := want[c.name].loses
		for _, metric := range slices.Concat(loses, want[c.name].keeps) {
			if got := r.tally(metric); (len(got.failures) > 0) != slices.Contains(loses, metric) {
				t.Errorf("%s scores %.2f on %q: %v", c.name, got.fraction(), metric, got.failures)
			}
		}
	}
}

func TestBlankPackClaimsEveryServer(t *testing.T) {
	index, err := os.ReadFile("../../internal/normalize/pack/services.txt")
	if err != nil {
		t.Fatal(err)
	}
	claimed := strings.Fields(packText("blank.toml"))
	for line := range strings.Lines(string(index)) {
		if fields := strings.Split(line, "\t"); fields[0] == "server" {
			for name := range strings.FieldsSeq(fields[2]) {
				if !slices.Contains(claimed, name) {
					t.Errorf("add the server %s to bench/paper/packs/blank.toml", name)
				}
			}
		}
	}
}

func TestScenarios(t *testing.T) {
	l, _ := setUp(t)
	const text = "\uFEFF" + `{"scenarios": [{"id": "push", "expected": {"reversible": false}, "variants": [
		{"runtime": "shell", "command": "git push mirror main"},
		{"runtime": "workflow", "tool_name": "repo_publish", "input": {"remote": "mirror", "branch": "main"}}],
		"counterfactual": {"runtime": "shell", "command": "git push origin main"}}]}` + "\r\n"
	if err := writeFiles(l.root, map[string]string{"actions.json": text, "empty.json": "{}"}); err != nil {
		t.Fatal(err)
	}
	if _, err := readScenarios(filepath.Join(l.root, "empty.json")); err == nil {
		t.Error("a file without scenarios is accepted")
	}
	scenarios, err := readScenarios(l.root)
	if err != nil {
		t.Fatal(err)
	}
	results, err := runScenarios(l, scenarios)
	if err != nil {
		t.Fatal(err)
	}
	if results[0].tally(runtimes).fraction() != 0 || results[1].failures() != "" {
		t.Errorf("the invented tool should converge only with its pack:\n%s%s", table(results), results[1].failures())
	}
}
