package unix

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

const transferOptions = `-t --target-directory=, -T --no-target-directory, -f --force, -i --interactive, -b, --backup?, -S --suffix=,
	--strip-trailing-slashes, -Z, --context?, --help, --version, `

const lastOneWins = "--force --interactive --no-clobber --update --dereference --no-dereference -H --logical --physical"

var (
	cpGrammar = argv.Grammar{
		Options: transferOptions + `-r -R --recursive, -a --archive, -n --no-clobber, -u, --update?, -l --link, -s --symbolic-link, -d, -H,
			-L --dereference, -P --no-dereference, -p, --preserve?, --no-preserve=, --parents, --reflink?, --sparse=, --remove-destination,
			-x --one-file-system, --attributes-only, -c, -X`,
		Cosmetic: "-v --verbose, --debug", Ordered: lastOneWins + " --archive -d", Abbreviations: true,
	}
	mvGrammar = argv.Grammar{
		Options:  transferOptions + "-n --no-clobber, -u, --update?, --exchange, --no-copy, -h",
		Cosmetic: "-v --verbose, --debug", Ordered: lastOneWins, Abbreviations: true,
	}
	lnGrammar = argv.Grammar{
		Options:  transferOptions + "-s --symbolic, -n --no-dereference, -r --relative, -d -F --directory, -L --logical, -P --physical, -h",
		Cosmetic: "-v --verbose", Ordered: lastOneWins, Abbreviations: true,
	}
	installGrammar = argv.Grammar{
		Options: transferOptions + `-d --directory, -D, -m --mode=, -o --owner=, -g --group=, -p --preserve-timestamps, -s --strip,
			--strip-program=, -c, -C --compare`,
		Cosmetic: "-v --verbose", Abbreviations: true,
	}
)

// transfer judges cp, mv, ln and install, which name their sources and destination alike.
func transfer(c *call.Call) {
	name, grammar := strings.TrimPrefix(c.Name, "g"), &cpGrammar
	switch name {
	case "mv":
		grammar = &mvGrammar
	case "ln", "link":
		name, grammar = "ln", &lnGrammar
	case "install":
		grammar = &installGrammar
	}
	args := c.Parse(grammar)
	if args.Has("--help", "--version") || len(args.Operands) == 0 {
		return
	}
	if name == "install" && args.Has("--directory") {
		for _, dir := range args.Operands {
			files.MakeDir(c, dir, "")
		}
		return
	}
	sources, dest := endpoints(c, name, args)
	mode := files.Replace
	if keepsExisting(name, args) {
		mode = files.Touch
	}
	for _, source := range sources {
		from := source
		if args.Has("--no-target-directory") && files.IsDir(c, source) && name != "mv" && name != "ln" {
			from += "/."
		}
		switch {
		case name == "mv":
			files.MoveAs(c, from, dest, mode)
		case name == "ln" || args.Has("--link", "--symbolic-link"):
			if args.Has("--relative") {
				from = c.Path(from)
			}
			files.LinkAs(c, from, dest, args.Has("--symbolic", "--symbolic-link"), mode)
		default:
			files.CopyAs(c, from, dest, mode)
		}
	}
	if change, ok := args.Value("--mode"); ok && len(change) == 4 && change[0] != '0' {
		files.Permit(c, dest, change, false)
	}
}

// endpoints returns the sources and the destination, and spells the call with both as absolute paths.
func endpoints(c *call.Call, name string, args *argv.Args) (sources []string, dest string) {
	last := len(args.Operands) - 1
	switch dir, given := args.Value("--target-directory"); {
	case given:
		return args.Operands, dir + "/"
	case last == 0 && name == "ln":
		return args.Operands, "./"
	case last == 0: // one glob or hole could be both
		return args.Operands, cmp.Or(vagueOnly(args.Operands[0]), args.Operands[0])
	}
	sources, dest = args.Operands[:last], args.Operands[last]
	if last > 1 {
		dest = strings.TrimSuffix(dest, "/") + "/"
	}
	if name != "ln" && !args.Has("--parents", "--symbolic-link") {
		files.SpellAll(c, args, 0)
	}
	return sources, dest
}

func vagueOnly(arg string) string {
	if word.Vague(arg) {
		return word.Unknown
	}
	return ""
}

// keepsExisting reports whether a file already at the destination is left, or backed up.
func keepsExisting(name string, args *argv.Args) bool {
	backup, _ := args.Value("--backup")
	if args.Has("-b", "--backup") && backup != "none" && backup != "off" {
		return true
	}
	if name == "ln" {
		return !args.Has("--force")
	}
	return args.Has("--no-clobber") && !args.Has("--force", "--interactive")
}

func dd(c *call.Call) {
	if asksForHelp(c) {
		return
	}
	operands := map[string]string{}
	for _, arg := range c.Args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok && word.Vague(arg) {
			name, value = "of", arg
		}
		operands[name] = value
	}
	if len(operands) == len(c.Args) && word.Known(strings.Join(c.Args, "")) { // each is given once, so order is free
		var spelt []string
		for _, name := range slices.Sorted(maps.Keys(operands)) {
			if name != "status" {
				spelt = append(spelt, name+"="+operands[name])
			}
		}
		c.Respell(spelt)
	}
	content := input(c)
	if from, ok := operands["if"]; ok {
		content = files.Read(c, from)
		if filepath.Dir(from) == "/dev" {
			content = ""
		}
	}
	if _, partly := operands["count"]; partly && content != "" {
		content = word.Derived(content)
	}
	to, ok := operands["of"]
	switch {
	case !ok:
		c.Print(word.Derived(content))
	case strings.Contains(operands["oflag"], "append") && strings.Contains(operands["conv"], "notrunc"):
		files.Write(c, to, files.Append, content)
	default:
		files.Write(c, to, files.Replace, content)
	}
}

var permitGrammar = argv.Grammar{
	Options: `-R --recursive, --reference=, --from=, -h --no-dereference, --dereference, -H, -L, -P, --preserve-root, --no-preserve-root,
		--help, --version`,
	Cosmetic: "-v --verbose, -c --changes, -f --silent --quiet", Ordered: "-H -L -P", Abbreviations: true,
}

// permit judges chmod, chown and chgrp.
func permit(c *call.Call) {
	// A mode such as -x looks like an option.
	change, rest := "", c.Args
	for i, arg := range c.Args {
		if strings.HasSuffix(c.Name, "chmod") && len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "rwxXst") == "" {
			change, rest = arg, slices.Concat(c.Args[:i], c.Args[i+1:])
			break
		}
	}
	args := permitGrammar.Parse(rest)
	paths := args.Operands
	switch {
	case args.Has("--help", "--version") || len(paths) == 0:
		return
	case args.Has("--reference"):
		change = word.Unknown
	case change == "":
		change, paths = paths[0], paths[1:]
		files.SpellAll(c, args, 1)
	}
	for _, path := range paths {
		files.Permit(c, path, change, args.Has("--recursive"))
	}
}
