package argv

import (
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	grammar := Grammar{
		Options:  "-r -R --recursive, -n --name=, -i --in-place?, --arg==, --force, --no-force, --force-with-lease?, --include=, --exclude=, --no-all",
		Cosmetic: "-q --quiet", Ordered: "--include --exclude --no-all", Abbreviations: true,
	}
	for given, want := range map[string]string{
		"a -Rq b":                 "--recursive -- a b",
		"-rnx":                    "--name=x --recursive",
		"--rec --name x":          "--name=x --recursive",
		"-n -r":                   "--name=-r",
		"-i x":                    "--in-place -- x",
		"-i.bak":                  "--in-place=.bak",
		"--arg a b c":             "--arg=a b -- c",
		"-- -r":                   "-- -r",
		"--no-force -r --force":   "--no-force --force --recursive",
		"--exclude a --include b": "--exclude=a --include=b",
		"--include b --exclude a": "--include=b --exclude=a",
		"--no-all --include b":    "--no-all --include=b",
		"--include b --no-all":    "--include=b --no-all",
		"--forc":                  "? --forc",
		"a --new -q":              "? a --new -q",
	} {
		if got := strings.Join(grammar.Parse(strings.Fields(given)).Canonical(), " "); got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestOn(t *testing.T) {
	grammar := Grammar{Options: "--dry-run?", SingleDash: true}
	for given, want := range map[string]bool{
		"-dry-run": true, "--dry-run=server": true, "--dry-run=false": false, "--dry-run --no-dry-run": false, "x": false,
	} {
		if grammar.Parse(strings.Fields(given)).On("--dry-run") != want {
			t.Errorf("%s: want %t", given, want)
		}
	}
}
