package pack

import (
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
)

func TestBrokenPacksAreNamedAndHeld(t *testing.T) {
	const head = "[[program]]\nnames = \"ship\"\noptions = \"-e --env=\"\n[[program.rule]]\n"
	for text, want := range map[string]string{
		head + `catgory = "payment"`:                                   `mine.toml:5: unknown key "program.rule.catgory"`,
		head + `category = "paymant"`:                                  `mine.toml:5: category "paymant" is unknown`,
		head + `category = "payment`:                                   `mine.toml:5:`,
		head + `category = ["payment"]`:                                `mine.toml:5: this value must be one quoted string`,
		head + `ask = "ship"`:                                          `mine.toml:5: this value must be a list of strings`,
		head + `match = "go"`:                                          `mine.toml:4: the rule needs a category or an effect`,
		head + "reads = \"{1}\"\ntraits = \"rutine\"":                  `mine.toml:6: traits "rutine" is unknown`,
		head + "reads = \"{1}\"\nwhen = \"-e=prod\"":                   `mine.toml:6: write -e by its canonical name, --env`,
		head + "reads = \"{1}\"\nwhen = \"prod\"":                      `mine.toml:6: "prod" must start with an option`,
		head + `reads = "{--file}"`:                                    `mine.toml:5: --file is not listed`,
		head + `reads = "{operand}"`:                                   `mine.toml:5: {operand} is neither`,
		head + `reads = "{1"`:                                          `mine.toml:5: the braces`,
		head + `reads = "{1:hots}"`:                                    `"hots" is unknown`,
		head + "reads = \"{1}\"\nmatch = \"a | b\"":                    `mine.toml:6: write alternatives with no space`,
		head + "reads = \"{1}\"\nmatch = \"ship go\"":                  `mine.toml:6: match starts after`,
		head + "reads = \"{1}\"\nmatch = \"go --env\"":                 `mine.toml:6: match sees no options`,
		head + `via = "magic"`:                                         `mine.toml:5: caveat has no code named "magic"`,
		"[[program]]\nname = \"ship\"":                                 `mine.toml:2: unknown key`,
		"[[program]]\nnames = [\n\"a\",\n\"ship\"]":                    `mine.toml:2:`,
		"[[program]]\nnames = \"ship\"\nextends = \"no-such-program\"": `mine.toml:3: extends "no-such-program"`,
		"[[program]]\nnames = \"ship\"\noptions = \"env\"":             `mine.toml:3: "env" is not an option`,
		"[[program]]\nnames = \"ship\"\nstyle = \"bsd\"":               `mine.toml:3: style "bsd" is unknown`,
	} {
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			library := libraryOf(t, saved)
			if _, err := library.Examples(library.Files()[0]); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %s", saved, err, want)
				continue
			}
			a := run(library, t.TempDir(), "ship status").Actions[0]
			if !a.Has(action.Unreadable) || !strings.Contains(a.Summary, "mine.toml") {
				t.Errorf("%q: ship is judged as %+v", saved, a)
			}
			if p, err := library.find(programs, "ls"); p == nil || err != nil {
				t.Errorf("%q: holds a program that it does not name", saved)
			}
		}
	}
}

func TestUsersPackComesFirstAndCanExtend(t *testing.T) {
	library := libraryOf(t, `
[[program]]
names = "zfs"
extends = "zfs"
[[program.rule]]
match = "list"
category = "payment"`)
	for command, want := range map[string]string{"zfs list": "payment", "zfs destroy a": "destructive", "zpool list": "observation"} {
		if got := effectsOf(run(library, t.TempDir(), command)); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestVersionFollowsContent(t *testing.T) {
	if got := NewLibrary(t.TempDir() + "/missing").Version(); got != "" {
		t.Errorf("no packs have version %q", got)
	}
	first, again, other := libraryOf(t, sample), libraryOf(t, sample), libraryOf(t, sample+"traits = \"routine\"")
	if first.Version() != again.Version() || first.Version() == other.Version() {
		t.Errorf("versions %s, %s and %s", first.Version(), again.Version(), other.Version())
	}
}

// A pack that passes its checks never makes the engine panic.
func FuzzPack(f *testing.F) {
	f.Add(sample, "delete web -e a")
	f.Add("[[program]]\nnames='ship'\nreads='{a}{|}{::}'\n[program.vars]\na='={a}'", "x")
	f.Add("[[program]]\nnames='ship'\nhelp='!|, {1}={'\ncategory='build'\nsay='[{2..}[]'", "")
	f.Fuzz(func(t *testing.T, text, args string) {
		if library := libraryOf(t, text); library.Handler("ship") != nil {
			if c := run(library, t.TempDir(), "ship "+args); !c.Described() {
				t.Error("the call is not described")
			}
		}
	})
}
