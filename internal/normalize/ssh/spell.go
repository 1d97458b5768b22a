package ssh

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A choice is one option, filed under the keyword that it competes for.
type choice struct{ key, value, given string }

func choiceOf(o argv.Option) choice {
	given := o.Name + "=" + o.Value()
	switch o.Name {
	case "-o":
		key, value := cutSetting(o.Value())
		if key == "proxycommand" {
			return choice{"proxyjump", "command " + value, given}
		}
		return choice{key, value, given}
	case "-i":
		if name := strings.TrimPrefix(o.Value(), "./"); name != "" && name[0] != '/' && name[0] != '~' {
			return choice{"identityfile", name, given}
		}
		return choice{"identityfile", o.Value(), given}
	case "-t", "-T":
		return choice{"requesttty", o.Name, given}
	case "-A", "-a":
		return choice{"forwardagent", o.Name, given}
	case "-X", "-x", "-Y":
		return choice{"forwardx11", o.Name, given}
	case "-4", "-6":
		return choice{"addressfamily", o.Name, given}
	case "-K", "-k":
		return choice{"gssapidelegatecredentials", o.Name, given}
	}
	return choice{cmp.Or(keywordOf(o.Name), o.Name), o.Value(), given}
}

// spell gives ssh its canonical arguments. The first early options came before the destination.
func spell(c *call.Call, args *argv.Args, early int) {
	if !args.Understood() || len(args.Operands) == 0 || strings.Contains(args.Operands[0], "://") || c.Name != "ssh" {
		c.Respell(append([]string{"?"}, c.Args...))
		return
	}
	options, host := args.Options, args.Operands[0]
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		options = slices.Insert(slices.Clone(options), early, argv.Option{Name: "-l", Values: []string{host[:at]}})
		host = host[at+1:]
	}
	spelt := append(spellOptions(c, options), "--", foldHost(c, host, args.Has("-F")), strings.Join(args.Operands[1:], " "))
	if c.Respell(spelt); len(c.Step.Env) == 0 && !args.Has("-i", "-F", "-o", "-E", "-S", "-I", "-L", "-R") {
		c.Anywhere()
	}
}

// dropText lets the command's own flow, which follows in the step, stand for its text. The text stays if the
// other end might not be a POSIX shell: if nothing in it was recognised, or another kind of shell would split it differently.
func dropText(c *call.Call, done []action.Action) {
	last := len(c.Step.Args) - 1
	text := c.Step.Args[last]
	recognised := slices.ContainsFunc(done, func(a action.Action) bool { return a.Category != action.Observation && a.Category != action.Unknown })
	if recognised && c.Step.Args[1] != "?" && text != "" && word.Literal(text) && !strings.ContainsAny(text, "\\#%$^`") {
		c.Step.Args[last] = "..."
	}
}

// spellOptions sorts options by keyword. Those that compete keep their order and their spelling.
func spellOptions(c *call.Call, options []argv.Option) []string {
	var choices []choice
	for _, o := range options {
		if o.Name != "-q" && o.Name != "-v" {
			choices = append(choices, choiceOf(o))
		}
	}
	slices.SortStableFunc(choices, func(x, y choice) int { return strings.Compare(x.key, y.key) })
	ownFile := slices.ContainsFunc(choices, func(each choice) bool { return each.key == "-F" })
	var spelt []string
	for i, each := range choices {
		switch alone := (i == 0 || choices[i-1].key != each.key) && (i+1 == len(choices) || choices[i+1].key != each.key); {
		case !alone:
			spelt = append(spelt, each.given)
		case each.key != "port" || each.value != "22" || ownFile || configures(c, "port"):
			spelt = append(spelt, each.key+"="+each.value)
		}
	}
	return spelt
}

// configures reports whether the user's settings could use the keyword.
func configures(c *call.Call, keyword string) bool {
	text, _ := c.Facts.Read(c.Facts.Home + "/.ssh/config")
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if key, _ := cutSetting(line); key == keyword || key == "include" || key == "match" {
			return true
		}
	}
	return c.Host != nil
}

// foldHost puts a host in lower case, unless it might be an alias, whose case matters.
func foldHost(c *call.Call, host string, ownFile bool) string {
	if lower := strings.ToLower(host); lower != host && !ownFile && word.Literal(host) && !strings.Contains(host, "%") && !configures(c, "host") {
		return lower
	}
	return host
}

// SpellCopy gives scp or rsync its canonical arguments, with paths on this machine made absolute.
func SpellCopy(c *call.Call, args *argv.Args) {
	if !args.Understood() || c.Host != nil || args.Has("--relative", "-S", "-D") {
		return
	}
	var usual []string
	if _, other := c.Shell.Getenv("RSYNC_RSH"); !other && slices.Equal(args.Values("--rsh"), []string{"ssh"}) && !slices.ContainsFunc(args.Operands, isDaemon) {
		usual = []string{"--rsh"}
	}
	spelt := args.CanonicalOptions(usual...)
	if c.Name == "scp" {
		options := slices.Clone(args.Options)
		for i, o := range options {
			switch o.Name { // these mean something else to ssh
			case "-P":
				options[i].Name = "-p"
			case "-l", "-R", "-T", "-X":
				options[i].Name = "scp" + o.Name
			}
		}
		spelt = spellOptions(c, options)
	}
	spelt = append(spelt, "--")
	for i, operand := range args.Operands {
		if place, path, remote := strings.Cut(operand, ":"); remote && !strings.Contains(place, "/") {
			at := strings.LastIndexByte(place, '@') + 1
			operand = place[:at] + foldHost(c, place[at:], args.Has("-F", "--rsh")) + ":" + path
			args.Operands[i] = operand
		} else if operand != "" {
			operand = files.Spell(c, operand)
		}
		spelt = append(spelt, operand)
	}
	c.Respell(spelt)
	valued := args.CanonicalOptions(append(usual, "-P", "-l", "--exclude", "--include", "--chmod", "--chown", "--port", "--timeout", "--bwlimit")...)
	if len(c.Step.Env) == 0 && !strings.Contains(strings.Join(valued, " "), "=") {
		c.Anywhere()
	}
}

func isDaemon(operand string) bool {
	return strings.Contains(operand, "::") || strings.Contains(operand, "://")
}
