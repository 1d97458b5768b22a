package makefile

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A recorder is a system with some files, which notes commands and runs none.
type recorder struct {
	files    map[string]string
	commands []string
}

func (r *recorder) Include(path string) (File, bool) {
	text, ok := r.files[path]
	return Parse(text), ok
}

func (r *recorder) Getenv(string) (string, bool) { return "", false }
func (r *recorder) Glob(string) []string         { return nil }
func (r *recorder) Stat(string) fs.FileInfo      { return nil }
func (r *recorder) Current() bool                { return true }
func (r *recorder) Write(path, _ string, _ bool) { r.commands = append(r.commands, "write "+path) }
func (r *recorder) Missing(goal string)          { r.commands = append(r.commands, "missing "+goal) }
func (r *recorder) Unseen(string)                { r.commands = append(r.commands, "unseen") }

func (r *recorder) Run(command Command) string {
	r.commands = append(r.commands, strings.Join(strings.Fields(word.Show(command.Text)), " "))
	return word.Unknown
}

func commandsOf(text string, args ...string) ([]string, error) {
	system := &recorder{files: map[string]string{"Makefile": text, "other.mk": "OTHER = included\n"}}
	invocation := Invocation{Dir: "/project", Files: []string{"Makefile"}}
	for _, arg := range args {
		switch {
		case arg == "-n":
			invocation.DryRun = true
		case strings.Contains(arg, "="):
			invocation.Assignments = append(invocation.Assignments, arg)
		default:
			invocation.Goals = append(invocation.Goals, arg)
		}
	}
	err := Run(system, invocation)
	return system.commands, err
}

// TestAgreesWithMake compares with what `make -n` prints, for makefiles that have one reading.
func TestAgreesWithMake(t *testing.T) {
	if version, _ := exec.Command("make", "--version").Output(); !strings.HasPrefix(string(version), "GNU Make 4") {
		t.Skip("GNU Make 4 is not installed")
	}
	for _, test := range []struct{ text, args string }{
		{"a: b c\n\techo $@ $< $^\nb c:\n\t@echo $@\n", ""},
		{".PHONY: x\n.DEFAULT_GOAL := x\na:\n\techo a\nx:\n\t-echo x\n", ""},
		{"A = $(B)\nB = late\nC := $(D)\nD = 1\nE ?= e\nE ?= f\nE += g\na:\n\techo $(A) [$(C)] ${E} $$HOME\n", ""},
		{"A = file\noverride B = file\nC = c\nC += d\na:\n\techo $(A) $(B) $(C)\n", "A=given B=given C=given"},
		{"a:\n\techo $(CC) $(CXX) $(RM) $(AR) [$(GO)] $(MAKECMDGOALS)\n", "a"},
		{"include other.mk\n-include absent.mk\na: ; echo $(OTHER) # kept\n", ""},
		{"A = one \\\n   two # comment\nB = a\\#b\na:\n\techo $(A)$(B)\n", ""},
		{".SECONDARY:\nto-%: need-%\n\techo $* $<\nneed-%:\n\techo $@\n", "to-prod"},
		{".PHONY: all\nO = d/a.x d/b.x\nall: $(O)\n$(O): d/%.x: %.y\n\techo $* $< $(@D) $(@F)\n%.y:\n\techo $@\n", ""},
		{"a:: ; echo 1\na:: ; echo 2\n", ""},
		{"V = 0\na: V = 1\na: b | c\n\techo $(V) $^ $|\nb c:\n\techo $(V)\nd:\n\techo $(V)\n", "a d"},
		{"define T\n$(1):\n\techo $$@ $(2)\nendef\n$(foreach n,p q,$(eval $(call T,$(n),x)))\n", "q p"},
		{"define L\n@echo 1\necho 2\nendef\na:\n\t$(L)\n", ""},
		{".RECIPEPREFIX = >\na:\n> echo a\n", ""},
		{".SECONDEXPANSION:\nN_a = b\na: $$(N_$$@)\n\techo a\nb:\n\techo b\n", ""},
		{"a:\n\techo a\n.DEFAULT:\n\techo $@\n", "other"},
		{"S = b/a.c d.c e.h\na:\n\techo $(S:.c=.o) $(patsubst %.c,o/%.o,$(S)) $(filter %.h,$(S)) $(filter-out %.h,$(S)) $(dir $(S)) $(notdir $(S))\n", ""},
		{"S = c a.x b\na:\n\techo $(sort $(S)) $(word 2,$(S)) $(wordlist 2,9,$(S)) $(words $(S)) $(lastword $(S)) $(suffix $(S)) $(basename $(S))\n", ""},
		{"a:\n\techo $(if ,x,y) $(or ,b) $(and a,b) $(subst a,b,banana) $(addprefix -,a b) $(join a b,1 2 3) $(findstring a,cat) $(origin CC)\n", ""},
		{"A = 1\nifeq ($(A),1)\n\tB = yes\nendif\nifneq \"$(A)\" ''\nC = set\nendif\na:\n\techo $(B) $(C)\n", ""},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{"Makefile": test.text, "other.mk": "OTHER = included\n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		command := exec.Command("make", append([]string{"-n"}, strings.Fields(test.args)...)...)
		command.Dir, command.Env = dir, []string{}
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%q: %v", test.text, err)
		}
		var want []string
		for line := range strings.Lines(string(output)) {
			want = append(want, strings.Join(strings.Fields(line), " "))
		}
		for _, text := range []string{test.text, "\uFEFF" + strings.ReplaceAll(test.text, "\n", "\r\n")} {
			if got, err := commandsOf(text, strings.Fields(test.args)...); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q %s:\n got %q, %v\nwant %q", text, test.args, got, err, want)
			}
		}
	}
}

func TestCountsWhatCouldRun(t *testing.T) {
	for _, test := range []struct{ text, args, want string }{
		{"a:\nifdef X\n\tone\nelse\n\ttwo\nendif\n", "", "one; two"},
		{"ifeq ($(E),prod)\nC = one\nelse\nC = two\nendif\na:\n\t$(C)\n", "", "two; one"},
		{"ifeq ($(shell u),x)\nF += --dry-run\nendif\na:\n\tgo $(F)\n", "", "u; go --dry-run; go"},
		{"a:\nifdef X\nb:\nendif\n\tone\n", "a", "one"},
		{"a:\nifdef DIR\n\trm -r $(DIR)/*\nendif\n", "", "rm -r ‹name›/*"},
		{"ifndef DIR\n$(error set DIR)\nendif\na:\n\trm -r $(DIR)/*\n", "", "rm -r ‹name›/*"},
		{"ifeq ($(OS),Windows_NT)\nR = del\nelse\nR = rm\nendif\na:\n\t$(R) x\n", "", "rm x"},
		{"A := $(shell early)\nB = $(shell never)\nC != also\na:\n\tone\n\t+two\n\t$(MAKE) b\n", "-n", "early; also; two; make b"},
		{"Makefile: ; remake\na: ; one\n", "-n a", "remake"},
		{"G := $(shell command -v go)\na:\n\t$(G) test\n", "", "command -v go; go test"},
		{".ONESHELL:\na:\n\tcd x\n\t@two\n", "", "cd x two"},
		{"a: b\n\tone\nb: a\n\ttwo\n", "", "two; one"},
		{"a:\n\t$(file >out,text)\n", "a b", "write out; missing b"},
		{"include absent.mk\nnonsense\na:\n", "", "unseen; unseen"},
	} {
		got, err := commandsOf(test.text, strings.Fields(test.args)...)
		if err != nil || strings.Join(got, "; ") != test.want {
			t.Errorf("%q %s: got %q, %v; want %s", test.text, test.args, got, err, test.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		"A = $(A)\na: ; $(A)",
		"include Makefile",
		"A := x\n" + strings.Repeat("A := $(A) $(A)\n", 64),
		"A = x\n" + strings.Repeat("A := $(subst x,xxxxxxxxxxxxxxxx,$(A))\n", 64),
		"F = $(call F)$(call F)\n$(F)",
		"a: ; " + strings.Repeat("$(", 100_000),
		strings.Repeat("ifdef A\n", 100_000),
	} {
		if _, err := commandsOf(text); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
}

func FuzzRun(f *testing.F) {
	f.Add("A := $(shell x)\nifeq ($(A),b)\nB += $(A:%.c=%.o)\nelse ifdef C\nendif\n%.o a: %.c | d ; $(call B,$@)\n\t$(if $<,a,b)\n")
	f.Add("define T\n$1: V = $(word 1,$2)\nendef\n$(eval $(foreach a,b c,$(T)))\nexport\n.c.o:\n\t$(@D) $(file <a) \\\n\tb")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := commandsOf(text)
		if again, _ := commandsOf(text); err == nil && !slices.Equal(first, again) {
			t.Errorf("two runs differ: %q and %q", first, again)
		}
	})
}
