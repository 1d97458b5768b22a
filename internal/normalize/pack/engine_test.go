package pack

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

const sample = `
[[program]]
names = "ship ship-*"
options = "-e --env=, -n --dry-run, -f --force, -m --message=, --url=, --as=, --token="
cosmetic = "-v --verbose"
aliases = "rm del delete"
anywhere = true
dry_run = "--dry-run"
conceals = "{--token}"
local = "{--url:loopback}"

[program.vars]
env = "--env | $SHIP_ENV | @ship.json#target.env | =staging"

[[program.command]]
match = "logs"
options = "-f --follow, -e --errors"

[[program.command]]
match = "exec"
stop = 1

[[program.rule]]
also = true
when = "--as"
traits = "impersonation"

[[program.rule]]
match = "delete"
category = "destructive"
say = "deletes {operands}[ with note {--message}] in {env}"

[[program.rule]]
match = "exec"
runs = "{operands}"

[[program.rule]]
match = "logs|status, app list-*"
category = "observation"

[[program]]
names = "cloud"
style = "greedy"
options = "--region="

[[program.rule]]
match = "** destroy"
category = "infrastructure_change"

[[program.rule]]
match = "** describe"
category = "observation"

[[program]]
names = "boat"
extends = "ship"

[[program.rule]]
match = "sink"
category = "payment"
`

// A recorder is a shell that notes what it is asked to run.
type recorder struct{ ran []string }

func (r *recorder) Exec(child call.Child) string {
	r.ran = append(r.ran, strings.Join(child.Args, " "))
	return ""
}
func (r *recorder) Script(string, call.Child) string { return "" }
func (r *recorder) Getenv(string) (string, bool)     { return "", false }

func libraryOf(t testing.TB, text string) *Library {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mine.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return NewLibrary(dir)
}

// run judges a command whose words are separated by spaces. A $ is a hole.
func run(library *Library, dir, command string) *call.Call {
	words := strings.Fields(strings.ReplaceAll(command, "$", word.Unknown))
	c := &call.Call{
		Trace: &call.Trace{
			Facts: workspace.New(workspace.Machine{Home: dir}), Workspace: dir, Coverage: action.Full,
			Digest: func(value string) string { return value }, Deadline: time.Now().Add(time.Hour),
			History: func() []workspace.Mark { return nil },
		},
		Program: words[0], Name: words[0], Args: words[1:], Dir: dir, Shell: &recorder{},
		Step: action.Step{Op: action.OpCall, Args: words, Dir: dir},
	}
	library.Handler(c.Name)(c)
	return c
}

func effectsOf(c *call.Call) string {
	var found []string
	for _, a := range c.Actions {
		found = append(found, strings.Join(append([]string{string(a.Category)}, texts(a.Traits)...), "+"))
	}
	for _, command := range c.Shell.(*recorder).ran {
		found = append(found, "<"+command+">")
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), " ")
}

func TestRules(t *testing.T) {
	library, dir := libraryOf(t, sample), t.TempDir()
	for command, want := range map[string]string{
		"ship delete web":                       "destructive",
		"ship-v2 -e prod rm web":                "destructive",
		"ship delete web --as root":             "destructive+impersonation",
		"ship delete web --url localhost:80":    "destructive+local",
		"ship delete web --url localhost:$":     "destructive",
		"ship delete web --url localhost@a.com": "destructive",
		"ship app list-all":                     "observation",
		"ship logs -e delete":                   "observation",
		"ship frobnicate":                       "unknown",
		"ship destroy web":                      "infrastructure_change+guessed",
		"boat sink":                             "payment",
		"boat del web":                          "destructive",

		"ship delete web -n":              "observation",
		"ship delete web --dry-run=false": "destructive",
		"ship delete web --dry-run=$":     "destructive",
		"ship delete web -m --dry-run":    "destructive",
		"ship delete web --new --dry-run": "destructive observation",
		"ship delete -- --dry-run":        "destructive",

		"ship delete --help":           "observation",
		"ship delete -h":               "observation",
		"ship help delete":             "observation",
		"ship --version":               "observation",
		"ship delete help":             "destructive",
		"ship delete web --version 2":  "destructive",
		"ship delete web -m --help":    "destructive",
		"ship delete web --help=false": "destructive",
		"ship delete web -- --help":    "destructive",
		"ship exec git push --help":    "<git push --help>",

		"ship --new status delete web": "destructive observation",
		"ship --new delete web":        "destructive",
		"ship exec --new a git push":   "<a git push> <git push>",
		"ship $ web":                   "unknown unknown+unreadable",
		"ship status $":                "observation",

		"cloud vm describe destroy":       "observation",
		"cloud vm destroy describe":       "infrastructure_change",
		"cloud vm describe $":             "observation",
		"cloud vm $ web":                  "unknown unknown+unreadable",
		"cloud vm describe --name a b":    "observation",
		"cloud --new vm destroy --name a": "infrastructure_change",
	} {
		if got := effectsOf(run(library, dir, command)); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestSummaryAndSecrets(t *testing.T) {
	library, dir := libraryOf(t, sample), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ship.json"), []byte("\uFEFF{\"target\": {\"env\": \"eu\"}}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"ship rm a b --token t":            "deletes a b in eu",
		"ship rm a -m x -e prod --token t": "deletes a with note x in prod",
	} {
		c := run(library, dir, command)
		if c.Actions[0].Summary != want || !slices.Equal(c.Concealed, []string{"t"}) {
			t.Errorf("%s: says %q and conceals %q", command, c.Actions[0].Summary, c.Concealed)
		}
	}
}

func TestSpelling(t *testing.T) {
	library, dir := libraryOf(t, sample), t.TempDir()
	// Commands on one line are the same act, and differ from those on every other.
	acts := [][]string{
		{"ship delete web", "ship rm web -v", "ship -e staging del web"},
		{"ship delete -- web"},
		{"ship -- delete web"},
		{"ship delete web -e prod -f", "ship --force --env=prod delete web"},
		{"ship delete web -e prod"},
		{"ship delete web -e a -e prod"},
		{"ship delete web --new"},
		{"ship delete --new web"},
		{"ship delete web db"},
		{"ship delete web -- db"},
		{"ship logs -f", "ship logs --follow"},
		{"ship -f logs"},
		{"cloud vm destroy --a 1 2 --b 3", "cloud vm destroy --b=3 --a 1 2"},
		{"cloud vm destroy --a 1 --b 3 2"},
		{"cloud vm destroy --on --off"},
		{"cloud vm destroy --off --on"},
		{"cloud vm destroy --na a --name b"},
		{"cloud vm destroy --name b --na a"},
	}
	seen := map[string]int{}
	for i, act := range acts {
		for n, command := range act {
			step := fmt.Sprintf("%q", run(library, dir, command).Step)
			if owner, ok := seen[step]; ok && owner != i || !ok && n > 0 {
				t.Errorf("%s is spelt %s", command, step)
			}
			seen[step] = i
		}
	}
}

func TestDirectoryStaysWhereItCouldMatter(t *testing.T) {
	library, dir := libraryOf(t, sample), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "notes"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for command, matters := range map[string]bool{
		"ship delete web":             false,
		"ship delete web -m notes":    true,
		"ship delete web -m a=@notes": true,
		"ship delete ./later":         true,
		"ship delete $":               true,
		"ship delete web --new":       true,
		"ship exec ls":                true,
	} {
		if got := run(library, dir, command).Step.Dir != ""; got != matters {
			t.Errorf("%s: directory kept = %t", command, got)
		}
	}
}

// Whatever the arguments, a call is described, and the same spelling means the same effects.
func TestRandomArguments(t *testing.T) {
	library, dir := libraryOf(t, sample), t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	pool := strings.Fields("delete rm logs exec vm destroy describe web -- - -e -f -n -fe --env=a --new --new=1 --name --help -h $ --as -v")
	meanings := map[string]string{}
	for range 20000 {
		command := []string{"ship", "cloud"}[random.IntN(2)]
		for range random.IntN(6) {
			command += " " + pool[random.IntN(len(pool))]
		}
		c := run(library, dir, command)
		step, meaning := fmt.Sprintf("%q", c.Step), effectsOf(c)
		if meaning == "" {
			t.Fatalf("%s is not described", command)
		}
		// Guesses read the arguments as typed.
		if earlier, ok := meanings[step]; ok && earlier != meaning && !strings.Contains(earlier+meaning, "unknown") && !strings.Contains(meaning+earlier, "guessed") {
			t.Fatalf("%s means %q, but is spelt like a call that means %q", command, meaning, earlier)
		}
		meanings[step] = meaning
	}
}
