package task

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/task/justfile"
)

var justGrammar = argv.Grammar{
	Options: `-f --justfile=, -d --working-directory=, -g --global-justfile, --set==, --shell=, --shell-arg=, --clear-shell-args,
		--shell-command, -n --dry-run, --no-deps, --no-dotenv, -E --dotenv-path=, --dotenv-filename=, --yes, --unstable, --one,
		--allow-missing, --chooser=, --tempdir=, --check, -c --command=, --choose, --changelog, --completions=, --dump, --json,
		--dump-format=, -e --edit, --evaluate, --fmt, --groups, --init, -l --list, --man, -s --show, --summary, --usage, --variables,
		-h --help, -V --version`,
	Cosmetic: `-q --quiet, -v --verbose, --color=, --command-color=, --explain, --highlight, --no-highlight, --timestamp,
		--timestamp-format=, -u --unsorted, --list-heading=, --list-prefix=, --list-submodules, --no-aliases, --alias-style=`,
	StopAtOperand: true,
}

// Just judges just by the recipes that it is given.
func Just(c *call.Call) {
	defer finish(c)
	args := c.Parse(&justGrammar)
	if args.Has("--help", "--version", "--list", "--show", "--summary", "--usage", "--variables", "--groups", "--dump", "--json",
		"--man", "--changelog", "--completions", "--dry-run", "--fmt", "--init", "--edit") {
		return
	}
	root, words := justRoot(c, args)
	switch {
	case args.Has("--command"):
		first := slices.IndexFunc(c.Args, func(arg string) bool { return arg == "-c" || arg == "--command" })
		command := append(args.Values("--command"), args.Operands...)
		if first >= 0 {
			command = c.Args[first+1:]
		}
		c.Exec(call.Child{Args: command, Dir: root.dir, Env: root.environment(root.globals())})
	case args.Has("--evaluate"):
		root.globals()
	case args.Has("--choose"):
		for _, name := range slices.Sorted(maps.Keys(root.recipes)) {
			root.invoke([]string{name})
		}
	default:
		for words = root.invoke(words); len(words) > 0; {
			words = root.invoke(words)
		}
	}
}

// justRoot loads the justfile that the arguments choose, and returns the recipes with their arguments.
func justRoot(c *call.Call, args *argv.Args) (*justModule, []string) {
	overrides := map[string]string{}
	for pair := range slices.Chunk(args.Values("--set"), 2) {
		overrides[pair[0]] = pair[len(pair)-1]
	}
	words := slices.Clone(args.Operands)
	for ; len(words) > 0 && strings.Contains(words[0], "="); words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		overrides[name] = value
	}
	dir := c.Dir
	if len(words) > 0 && strings.Contains(words[0], "/") {
		prefix, name := path.Split(words[0])
		if dir, words[0] = within(c, dir, prefix), name; name == "" {
			words = words[1:]
		}
	}
	file, given := args.Value("--justfile")
	if !given {
		file, given = c.Shell.Getenv("JUST_JUSTFILE")
	}
	switch {
	case given:
		file = within(c, c.Dir, file)
	case args.Has("--global-justfile"):
		file = find(c, c.Facts.Home, ".config/just/justfile", "justfile", ".justfile")
	default:
		file = findUp(c, dir, "justfile", "Justfile", ".justfile", "JUSTFILE", ".Justfile")
	}
	root := newJustModule(c, args, file)
	root.overrides = overrides
	if dir, ok := args.Value("--working-directory"); ok {
		root.dir = within(c, c.Dir, dir)
	}
	return root, words
}

// A justModule is a justfile together with its imports.
type justModule struct {
	c         *call.Call
	args      *argv.Args
	file, dir string
	rootFile  string

	assignments map[string]justfile.Assignment
	order       []string
	overrides   map[string]string
	values      map[string][]string
	// recipes lists every recipe of a name, since each platform can have its own.
	recipes  map[string][]*justfile.Recipe
	first    string
	aliases  map[string]string
	settings map[string][]justfile.Expression
	modules  map[string]string
	// done holds the files imported, and the recipes run with their arguments.
	done        map[string]bool
	evaluations int
}

func newJustModule(c *call.Call, args *argv.Args, file string) *justModule {
	m := &justModule{
		c: c, args: args, file: file, rootFile: file, dir: path.Dir(file),
		assignments: map[string]justfile.Assignment{}, values: map[string][]string{}, recipes: map[string][]*justfile.Recipe{},
		aliases: map[string]string{}, settings: map[string][]justfile.Expression{}, modules: map[string]string{}, done: map[string]bool{},
	}
	if file == "" {
		m.dir = c.Dir
	}
	m.merge(file)
	m.dir = within(c, m.dir, strings.Join(m.setting("working-directory"), ""))
	return m
}

func (m *justModule) merge(file string) {
	if m.done[file] {
		return
	}
	m.done[file] = true
	parsed, ok := load(m.c, file, "justfile", justfile.Parse)
	if !ok {
		return
	}
	for _, recipe := range parsed.Recipes {
		if _, marked := recipe.Attributes["default"]; marked || m.first == "" {
			m.first = recipe.Name
		}
		m.recipes[recipe.Name] = append(m.recipes[recipe.Name], recipe)
	}
	for _, each := range parsed.Imports {
		target := within(m.c, path.Dir(file), strings.Replace(each.Path, "~/", m.c.Facts.Home+"/", 1))
		switch {
		case each.Module == "":
			m.merge(target)
		case each.Path == "":
			m.modules[each.Module] = target + "/" + each.Module
		default:
			m.modules[each.Module] = target
		}
	}
	for _, each := range parsed.Assignments {
		m.assignments[each.Name], m.order = each, append(m.order, each.Name)
	}
	maps.Copy(m.aliases, parsed.Aliases)
	maps.Copy(m.settings, parsed.Settings)
}

func (m *justModule) submodule(base string) *justModule {
	dir, name := path.Split(base)
	module := newJustModule(m.c, m.args, find(m.c, dir, name+".just", name+"/mod.just", name+"/justfile", name+"/Justfile", name+"/.justfile", name))
	module.rootFile = m.rootFile
	return module
}

// invoke runs the recipe that the words start with, and returns the words that it did not take.
func (m *justModule) invoke(words []string) (rest []string) {
	if len(words) == 0 {
		words = []string{m.first}
	}
	name := words[0]
	if target, ok := m.aliases[name]; ok {
		name = target
	}
	name, inner, nested := strings.Cut(name, "::")
	if rest = words[1:]; nested {
		rest = append([]string{inner}, rest...)
	}
	if base, ok := m.modules[name]; ok {
		remaining := []string(nil)
		follow(m.c, m.file, name, func() { remaining = m.submodule(base).invoke(rest) })
		return remaining
	}
	recipes := m.recipes[name]
	if recipes == nil {
		return m.fallBack(words)
	}
	count := min(len(recipes[0].Parameters), len(rest))
	if slices.ContainsFunc(recipes[0].Parameters, func(p justfile.Assignment) bool { return p.Variadic }) {
		count = len(rest)
	}
	if key := strings.Join(append([]string{"", name}, rest[:count]...), "\x00"); !m.done[key] {
		m.done[key] = true
		for _, recipe := range recipes {
			follow(m.c, m.file, name, func() { m.run(recipe, rest[:count]) })
		}
	}
	return rest[count:]
}

func (m *justModule) fallBack(words []string) []string {
	if dir := path.Dir(m.file); m.on("fallback") && dir != "/" {
		if file := findUp(m.c, path.Dir(dir), "justfile", "Justfile", ".justfile"); file != "" {
			return newJustModule(m.c, m.args, file).invoke(words)
		}
	}
	missing(m.c, "recipe", cmp.Or(words[0], "default"), words[1:]...)
	return nil
}

func (m *justModule) run(recipe *justfile.Recipe, args []string) {
	has := func(attribute string) bool { _, ok := recipe.Attributes[attribute]; return ok }
	if has("windows") && !has("unix") && !has("linux") && !has("macos") {
		return
	}
	scope := m.globals()
	var positional []string
	for i, parameter := range recipe.Parameters {
		value := m.evaluate(parameter.Value, scope)
		given := value[:1]
		if i < len(args) {
			if given = args[i : i+1]; parameter.Variadic {
				given = args[i:]
			}
			value = []string{strings.Join(given, " ")}
		} else if value[0] == "" {
			given = nil
		}
		scope, positional = append(scope, justVariable{parameter.Name, value, parameter.Exported}), append(positional, given...)
	}
	m.dependencies(recipe.Before, scope)
	child := call.Child{Dir: m.dir, Env: m.environment(scope)}
	if has("no-cd") {
		child.Dir = m.c.Dir
	}
	for _, dir := range m.texts(recipe.Attributes["working-directory"]) {
		child.Dir = within(m.c, m.dir, dir)
	}
	if has("positional-arguments") || m.on("positional-arguments") {
		child.Args = positional
	}
	m.runBody(recipe, scope, child)
	m.dependencies(recipe.After, scope)
}

func (m *justModule) dependencies(calls []justfile.Expression, scope []justVariable) {
	if m.args.Has("--no-deps") {
		return
	}
	for _, each := range calls {
		for _, args := range m.combinations(each.Operands, scope) {
			m.invoke(append([]string{each.Text}, args...))
		}
	}
}

func (m *justModule) runBody(recipe *justfile.Recipe, scope []justVariable, child call.Child) {
	if len(recipe.Lines) == 0 {
		return
	}
	interpreter, whole := recipe.Attributes["script"]
	whole = whole || strings.HasPrefix(recipe.Lines[0].Operands[0].Text, "#!")
	if whole {
		for _, lines := range m.combinations(recipe.Lines, scope) {
			text := strings.Join(lines, "\n") + "\n"
			named, ok := shebang(text)
			if !ok {
				named = append(m.texts(interpreter), m.setting("script-interpreter")...)
				named = named[:cmp.Or(len(interpreter), len(named))]
			}
			interpretFile(m.c, named, recipe.Name, text, child)
		}
		return
	}
	if child.Args != nil {
		child.Args = append([]string{recipe.Name}, child.Args...)
	}
	start := 0
	for i, line := range recipe.Lines {
		if strings.HasSuffix(line.Operands[len(line.Operands)-1].Text, `\`) && i+1 < len(recipe.Lines) {
			continue
		}
		for _, lines := range m.combinations(recipe.Lines[start:i+1], scope) {
			if text := strings.TrimLeft(strings.Join(lines, "\n"), "@-? \t"); text != "" {
				interpret(m.c, m.shell(), text, child)
			}
		}
		start = i + 1
	}
}

func (m *justModule) shell() []string {
	if shell, ok := m.args.Value("--shell"); ok {
		flags := m.args.Values("--shell-arg")
		if flags == nil {
			flags = []string{"-cu"}
		}
		return append([]string{shell}, flags...)
	}
	return m.setting("shell")
}

func (m *justModule) environment(scope []justVariable) []string {
	var env []string
	for _, variable := range scope {
		if variable.exported || m.on("export") {
			env = append(env, variable.name+"="+agreed(variable.values))
		}
	}
	return append(m.dotenv(), env...)
}

func (m *justModule) dotenv() []string {
	names := slices.Concat(m.args.Values("--dotenv-path", "--dotenv-filename"), m.setting("dotenv-path"), m.setting("dotenv-filename"))
	if m.args.Has("--no-dotenv") || names == nil && !m.on("dotenv-load") && !m.on("dotenv-required") {
		return nil
	}
	return EnvFile(m.c, within(m.c, m.dir, append(names, ".env")[0]))
}

func (m *justModule) on(setting string) bool {
	values := m.settings[setting]
	return len(values) == 1 && values[0].Text == "true"
}

func (m *justModule) setting(name string) []string { return m.texts(m.settings[name]) }

// texts evaluates constants.
func (m *justModule) texts(expressions []justfile.Expression) []string {
	var texts []string
	for _, each := range expressions {
		if each.Kind == justfile.Literal {
			texts = append(texts, each.Text)
		} else {
			texts = append(texts, agreed(m.evaluate(each, nil)))
		}
	}
	return texts
}
