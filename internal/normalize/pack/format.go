// Package pack judges programs that are described as data. The format is in docs/packs.md.
package pack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
)

// A kind is a sort of section in a pack, by its header.
type kind string

// The kinds.
const (
	programs kind = "program" // a command line
	servers  kind = "server"  // a set of named tools
	sites    kind = "site"    // the controls on web pages
	apis     kind = "api"     // HTTP routes
)

func (k kind) header() string { return "[[" + string(k) + "]]" }

// A contents is all that a pack describes.
type contents struct {
	Programs []*program `toml:"program"`
	Servers  []*program `toml:"server"`
	Sites    []*program `toml:"site"`
	APIs     []api      `toml:"api"`
}

// ruled returns the sections that have rules.
func (c *contents) ruled() []*program { return slices.Concat(c.Programs, c.Servers, c.Sites) }

// An api is one [[api]]. Package web reads its hosts and routes.
type api struct {
	Names  string `toml:"names"`
	Hosts  string `toml:"hosts"`
	Routes string `toml:"routes"`
	examples
}

// A program is one [[program]], [[server]] or [[site]] of a pack. Its patterns, conditions and templates stay text,
// searched on use, so that loading one costs no more than decoding it.
type program struct {
	Names    string            `toml:"names"`
	Synonyms string            `toml:"synonyms"`
	Keyed    string            `toml:"keyed"`
	Extends  string            `toml:"extends"`
	Style    string            `toml:"style"`
	Help     string            `toml:"help"`
	Implied  string            `toml:"implied"`
	Anywhere bool              `toml:"anywhere"`
	Prepare  string            `toml:"prepare"`
	Vars     map[string]string `toml:"vars"`
	Commands []command         `toml:"command"`
	Rules    []rule            `toml:"rule"`
	// Fits is the condition under which a [[server]] describes a tool whose server has another name.
	Fits string `toml:"fits"`
	syntax
	// outcome is what the program does when no rule fits.
	outcome

	kind        kind
	grammar     argv.Grammar
	greedy      bool
	positional  bool
	subcommands bool
}

// A syntax says how the arguments of a program, or of one of its subcommands, are read.
type syntax struct {
	Options  string `toml:"options"`
	Cosmetic string `toml:"cosmetic"`
	Ordered  string `toml:"ordered"`
	Aliases  string `toml:"aliases"`
	Stop     int    `toml:"stop"`
}

type command struct {
	Match string `toml:"match"`
	syntax
}

type rule struct {
	Match string `toml:"match"`
	When  string `toml:"when"`
	Page  string `toml:"page"`
	Also  bool   `toml:"also"`
	outcome
}

// An outcome is what a call does.
type outcome struct {
	Category  action.Category `toml:"category"`
	Besides   action.Category `toml:"besides"`
	Traits    string          `toml:"traits"`
	System    string          `toml:"system"`
	Operation string          `toml:"operation"`
	Target    string          `toml:"target"`
	Say       string          `toml:"say"`
	Local     string          `toml:"local"`
	DryRun    string          `toml:"dry_run"`
	Via       string          `toml:"via"`
	Conceals  string          `toml:"conceals"`
	// Partly says that a tool or a control is also judged by its words.
	Partly bool `toml:"partly"`
	effects
	examples
}

type effects struct {
	Reads        string `toml:"reads"`
	Searches     string `toml:"searches"`
	Loads        string `toml:"loads"`
	Binds        string `toml:"binds"`
	Sends        string `toml:"sends"`
	Writes       string `toml:"writes"`
	Edits        string `toml:"edits"`
	Appends      string `toml:"appends"`
	Touches      string `toml:"touches"`
	Makes        string `toml:"makes"`
	Fills        string `toml:"fills"`
	Deletes      string `toml:"deletes"`
	DeletesTrees string `toml:"deletes_trees"`
	Wipes        string `toml:"wipes"`
	Runs         string `toml:"runs"`
	Shell        string `toml:"shell"`
	Input        string `toml:"input"`
	Requests     string `toml:"requests"`
	Draws        string `toml:"draws"`
	Chdir        string `toml:"chdir"`
	User         string `toml:"user"`
	Host         string `toml:"host"`
	Container    string `toml:"container"`
	Transparent  bool   `toml:"transparent"`
}

type examples struct {
	Allow  []string `toml:"allow"`
	Warn   []string `toml:"warn"`
	Ask    []string `toml:"ask"`
	Block  []string `toml:"block"`
	Same   []string `toml:"same"`
	Differ []string `toml:"differ"`
	// SameEffect are acts that must share an effect key.
	SameEffect []string `toml:"same_effect"`
}

// decides reports whether the outcome says anything about what the call does.
func (o *outcome) decides() bool { return o.Category != "" || o.Via != "" || o.effects != effects{} }

// harmless reports whether the outcome could never be held, whatever the arguments.
func (o *outcome) harmless() bool {
	changes := o.effects
	changes.Reads, changes.Searches, changes.Loads, changes.Binds, changes.Draws = "", "", "", "", ""
	if changes != (effects{}) || o.Via != "" {
		return false
	}
	if o.Traits != "" {
		return o.Traits == string(action.Routine) || o.Traits == string(action.Local)
	}
	return !consequential(o.Category)
}

func consequential(category action.Category) bool {
	switch category {
	case "", action.Observation, action.Build, action.WorkspaceEdit, action.Unknown:
		return false
	}
	return true
}

// inherit puts what base says after what the program says itself.
func (p *program) inherit(base *program) {
	p.Style, p.Help, p.Prepare = cmp.Or(p.Style, base.Style), cmp.Or(p.Help, base.Help), cmp.Or(p.Prepare, base.Prepare)
	p.Keyed = cmp.Or(p.Keyed, base.Keyed)
	p.Anywhere = p.Anywhere || base.Anywhere
	p.Options, p.Cosmetic = joinLists(p.Options, base.Options), joinLists(p.Cosmetic, base.Cosmetic)
	p.Ordered, p.Aliases = joinLists(p.Ordered, base.Ordered), joinLists(p.Aliases, base.Aliases)
	p.Stop = cmp.Or(p.Stop, base.Stop)
	p.Commands, p.Rules = slices.Concat(base.Commands, p.Commands), slices.Concat(p.Rules, base.Rules)
	if p.Vars == nil {
		p.Vars = map[string]string{}
	}
	for name, sources := range base.Vars {
		p.Vars[name] = cmp.Or(p.Vars[name], sources)
	}
	p.System, p.Target = cmp.Or(p.System, base.System), cmp.Or(p.Target, base.Target)
	p.Local, p.DryRun = cmp.Or(p.Local, base.Local), cmp.Or(p.DryRun, base.DryRun)
	p.Conceals = strings.TrimSpace(p.Conceals + " " + base.Conceals)
	if !p.decides() {
		p.Category, p.Traits, p.Operation, p.Say = base.Category, base.Traits, base.Operation, base.Say
		p.Via, p.effects = base.Via, base.effects
	}
}

// finish derives what every call needs.
func (p *program) finish() {
	style := strings.Fields(p.Style)
	p.greedy, p.positional = slices.Contains(style, "greedy"), slices.Contains(style, "positional")
	p.subcommands = slices.ContainsFunc(p.Rules, func(r rule) bool { return r.Match != "" })
	p.grammar = argv.Grammar{
		Options: p.Options, Cosmetic: p.Cosmetic, Ordered: p.Ordered,
		Abbreviations: slices.Contains(style, "gnu"), SingleDash: slices.Contains(style, "go"),
		ShortEquals: slices.Contains(style, "equals"),
	}
	if !strings.Contains(p.Options, "--help") {
		p.grammar.Options = joinLists(p.Options, "--help")
	}
}

func joinLists(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + ", " + second
}
