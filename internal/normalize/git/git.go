// Package git judges calls of git: where a push goes, and what a command would lose.
package git

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

const system = "git"

var globalGrammar = argv.Grammar{
	Options: `-C=, -c=, --config-env=, --git-dir=, --work-tree=, --namespace=, --exec-path?, --super-prefix=,
		--attr-source=, --bare, -p --paginate, --no-replace-objects, --no-lazy-fetch, --literal-pathspecs,
		--glob-pathspecs, --noglob-pathspecs, --icase-pathspecs,
		-h --help, -v --version, --html-path, --man-path, --info-path, --list-cmds?`,
	Cosmetic:      "-P --no-pager, --no-optional-locks, --no-advice",
	Ordered:       "-c --config-env, --bare --git-dir",
	StopAtOperand: true,
}

// A run is one call of git. Its directory is the one that -C leads to.
type run struct {
	*call.Call
	// name is the subcommand, once aliases are expanded, and args are what follows it.
	name    string
	args    []string
	globals *argv.Args
	// overrides are the settings that -c and the environment give to this call alone.
	overrides []gitrepo.Setting

	located    *place
	configured *gitrepo.Config
}

// Handler returns the handler of git, or of one of its own commands spelt as in git-push. It is nil for other names.
func Handler(name string) call.Handler {
	if name == "git" {
		return handle
	}
	if sub, dashed := strings.CutPrefix(name, "git-"); dashed {
		if _, ok := lookup(sub); ok {
			return handle
		}
	}
	return nil
}

func handle(c *call.Call) {
	g := &run{Call: c}
	line := c.Args
	if sub, dashed := strings.CutPrefix(c.Name, "git-"); dashed {
		line = append([]string{sub}, line...)
	}
	g.concealPasswords(line)
	g.overrides = g.settingsInEnvironment()
	g.globals = globalGrammar.Parse(nil)
	for depth := 0; g.readGlobals(line); depth++ {
		if found, ok := lookup(g.name); ok {
			g.judgeHelpers()
			g.judge(found)
			if !g.mayBeAlias() {
				return
			}
		}
		var again bool
		if line, again = g.expandAlias(depth); !again {
			return
		}
	}
}

// readGlobals applies the options before the subcommand, and reports whether a subcommand runs.
func (g *run) readGlobals(line []string) bool {
	parsed := globalGrammar.Parse(line)
	for _, option := range parsed.Options {
		switch value := option.Value(); option.Name {
		case "-C":
			if value != "" {
				g.Dir = g.Resolve(g.Path(value))
				g.Step.Dir = g.Dir
			}
		case "-c":
			g.override(parseOverride(value))
		case "--config-env":
			split := strings.LastIndexByte(value, '=')
			held, ok := g.Shell.Getenv(value[split+1:])
			if !ok {
				held = word.Unknown
			}
			g.override(gitrepo.Setting{Key: gitrepo.Key(value[:max(split, 0)]), Value: held})
		}
		g.located, g.configured = nil, nil
	}
	g.globals.Options = append(g.globals.Options, parsed.Options...)
	if len(parsed.Operands) == 0 || parsed.Understood() && parsed.Has("--help", "--version") {
		g.Observe("help")
		return false
	}
	g.name, g.args = parsed.Operands[0], parsed.Operands[1:]
	return true
}

func (g *run) judge(found command) {
	if found.grammar == nil {
		g.spell(g.args)
		if len(g.args) > 0 && (g.args[0] == "--help" || len(g.args) == 1 && g.args[0] == "-h") {
			g.Observe("help")
		} else {
			found.judge(g, nil)
		}
		return
	}
	args := found.grammar.Parse(g.args)
	g.spellParsed(args)
	if wantsHelp(args) {
		g.Observe("help")
		return
	}
	if !args.Understood() {
		g.Partial("git " + g.name + " is given an option that caveat does not know")
	}
	found.judge(g, args)
}

// wantsHelp reports whether help is asked for before any unknown option, whose value it might be.
func wantsHelp(args *argv.Args) bool {
	first := slices.IndexFunc(args.Options, func(o argv.Option) bool { return o.Unknown })
	return first >= 0 && (args.Options[first].Name == "--help" || args.Options[first].Name == "-h")
}

// dryRun trusts --dry-run only beside known options, since git reads even --no-dry as its opposite.
func dryRun(args *argv.Args) bool { return args.On("--dry-run") && args.Understood() }

// spell sets the call's step to the global options, the subcommand and the given arguments.
func (g *run) spell(args []string) {
	if !g.globals.Understood() {
		g.Partial("git is given an option that caveat does not know")
		g.Respell(slices.Concat([]string{"?"}, g.Args, []string{"?", g.name}, args))
		return
	}
	var globals []string
	if len(g.globals.Options) > 0 {
		globals = slices.DeleteFunc(g.globals.CanonicalOptions("-C"), func(option string) bool {
			return strings.HasPrefix(option, "-c=color.") || strings.HasPrefix(option, "-c=advice.") || option == "-c=core.pager=cat"
		})
	}
	g.Respell(slices.Concat(globals, []string{g.name}, args))
}

// spellParsed keeps the place of "--", which for most subcommands parts revisions from paths.
func (g *run) spellParsed(args *argv.Args) {
	spelt := args.Canonical()
	if args.Dashes >= 0 && args.Understood() && !word.Listed("add branch clean restore rm", g.name) {
		spelt = slices.Concat(args.CanonicalOptions(), []string{"--paths"}, args.Operands[:args.Dashes], []string{"--"}, args.Operands[args.Dashes:])
	}
	g.spell(spelt)
}

func (g *run) concealPasswords(args []string) {
	for _, arg := range args {
		if !strings.Contains(arg, "://") {
			continue
		}
		if url := gitrepo.ParseURL(arg); strings.Contains(url.User, ":") {
			g.Conceal(url.User)
		}
	}
}

// edit records a change to the repository that loses nothing.
func (g *run) edit() {
	edit := action.Action{Category: action.WorkspaceEdit, System: system, Operation: g.operation()}
	if g.Remote() {
		edit.Traits, edit.Summary = []action.Trait{action.Routine}, "runs git "+g.name+" in "+g.where()
	}
	g.Do(edit)
	if root := g.place().root; g.Host == nil && g.Facts.Role(root) == workspace.Gate {
		files.MakeDir(g.Call, root, word.Data)
	}
}

func (g *run) look() {
	g.Do(action.Action{Category: action.Observation, System: system, Operation: g.operation()})
}

func (g *run) operation() string { return strings.ReplaceAll(g.name, "-", "_") }

// verb splits operands into the first, as in `git stash drop`, and the rest.
func verb(operands []string) (string, []string) {
	if len(operands) == 0 {
		return "", nil
	}
	return operands[0], operands[1:]
}

// operand returns the operand at a position, or else the fallback.
func operand(operands []string, position int, fallback string) string {
	if position < len(operands) {
		return operands[position]
	}
	return fallback
}
