// Package guess judges a program that nothing describes, by the verbs and flags that it is given.
package guess

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

const (
	// maxWords is how deep a subcommand goes. Later operands are names.
	maxWords = 4
	// maxShown is as many arguments as a question has room for.
	maxShown = 8
)

// Judge records what a call seems to do. With no sign of harm, it only warns.
func Judge(c *call.Call) {
	var named []string
	if c.Program == c.Name && !slices.Equal(c.Args, []string{"--version"}) {
		// A name is never evidence of safety, so only its harmful words count.
		named = slices.DeleteFunc(parts(c.Name), func(each string) bool { return categoryOf(each) == "" })
	}
	judge(c, c.Name, named)
}

// Subcommand is Judge for a known program, given words that its pack does not describe.
func Subcommand(c *call.Call, words []string) {
	judge(c, strings.Join(slices.Concat([]string{c.Name}, words[:min(len(words), 1)]), " "), nil)
}

// judge guesses at what, starting from the words in its name.
func judge(c *call.Call, what string, named []string) {
	own := c.Args[:wrapped(c)]
	noticeCredentials(c, own)
	noticeGate(c, own)
	sign, category := harm(c, own, named...)
	if category == "" {
		c.Unseen(what, "runs "+what+", which caveat does not know")
		return
	}
	c.Opaque("caveat does not know " + what + ", and judged it by its arguments")
	line := strings.Join(slices.Concat([]string{c.Name}, own[:min(len(own), maxShown)]), " ")
	c.Do(action.Action{
		Category: category, Operation: sign, Target: strings.Join(operands(own), " "), Traits: []action.Trait{action.Guessed},
		Summary: "runs " + line + `, which caveat does not know, but "` + sign + `" suggests ` + consequence(category),
	})
}

func consequence(category action.Category) string {
	switch category {
	case action.Deployment:
		return "a change to what is live"
	case action.Destructive:
		return "that something is lost"
	case action.Payment, action.Web3Settlement:
		return "that money moves"
	case action.IdentityAuthority:
		return "a change to who has access"
	case action.DataBoundary:
		return "that data leaves this machine"
	case action.DatabaseMutation:
		return "that stored data is lost"
	}
	return "a change to infrastructure"
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// operands returns the arguments that are neither options nor evidently their values.
func operands(args []string) []string {
	var found []string
	for i, arg := range args {
		// As an option's value, "release" is a kind of build.
		named := i > 0 && (listed("names", args[i-1]) || arg == "release" && isOption(args[i-1]) && !listed("force", args[i-1]))
		if !isOption(arg) && !named {
			found = append(found, arg)
		}
	}
	return found
}

// harm returns the word that suggests harm, and its category, or else "".
func harm(c *call.Call, args []string, named ...string) (string, action.Category) {
	if slices.ContainsFunc(args, rehearses) {
		return "", ""
	}
	spoken, mild := slices.Concat(named, subcommand(c, args)), ""
	for i, each := range spoken {
		category := categoryOf(each)
		switch {
		case listed("read", each):
			return actingFlag(args, false)
		case category != "" && listed("noun", each) && i+1 < len(spoken) && looks(spoken[i+1]):
			return "", ""
		case category != "":
			return each, category
		case mild == "" && (listed("forceful", each) || listed("change", each)):
			mild = each
		}
	}
	if sign, category := actingFlag(args, true); category != "" {
		return sign, category
	}
	return circumstance(mild, spoken, args)
}

// circumstance finds what makes a mild verb, or none at all, matter.
func circumstance(mild string, spoken, args []string) (string, action.Category) {
	among := func(list string, words []string) bool {
		return slices.ContainsFunc(words, func(each string) bool { return listed(list, each) })
	}
	if sign := production(args, mild != ""); sign != "" {
		return sign, action.Deployment
	}
	if i := slices.IndexFunc(args, isDisk); i >= 0 {
		return args[i], action.Destructive
	}
	switch {
	case listed("forceful", mild) && (among("force", args) || among("precious", spoken)):
		return mild, action.Destructive
	case mild == "send" && among("message", spoken):
		return mild, action.DataBoundary
	}
	return "", ""
}

func isDisk(arg string) bool {
	_, name, found := strings.Cut(arg, "/dev/")
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) && !strings.ContainsAny(name, "/ .") }
	return found && (arg[0] == '/' && len(arg) == len("/dev/"+name) || strings.Contains(arg, "=/dev/")) &&
		slices.ContainsFunc([]string{"sd", "nvme", "vd", "xvd", "hd", "mmcblk", "disk", "rdisk"}, starts)
}

// looks reports whether a word after a noun is a reading verb. "deploy dev" and "deploy docs" name a target.
func looks(next string) bool {
	return listed("read", next) && !slices.Contains([]string{"dev", "test", "docs", "build", "bundle", "new"}, next)
}

// rehearses reports whether an argument asks for help or a dry run.
func rehearses(arg string) bool {
	name, value, valued := strings.Cut(word.Unglob(arg), "=")
	return isOption(arg) && listed("harmless", name) &&
		(!valued || slices.Contains([]string{"true", "1", "yes", "client", "server"}, value))
}

// subcommand returns the words in the first operands.
func subcommand(c *call.Call, args []string) []string {
	var spoken []string
	given := operands(args)
	for i, arg := range given[:min(len(given), maxWords)] {
		// A later word that names a file is that file, but projects do have a directory named deploy.
		if each := parts(arg); len(each) > 0 && (i == 0 || c.Facts.Lstat(c.Path(arg)) == nil) {
			spoken = append(spoken, each...)
		}
	}
	return spoken
}

// actingFlag finds an option that is a verb. Beside a reading or building verb, a longer one
// such as --drop-console is only a setting.
func actingFlag(args []string, compound bool) (string, action.Category) {
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		if !isOption(arg) || value == "false" {
			continue
		}
		words := parts(name)
		if len(words) > 0 && listed("flag", words[0]) &&
			(len(words) == 1 || compound && (words[1] == "all" || listed("precious", words[1]))) {
			return name, categoryOf(words[0])
		}
	}
	return "", ""
}

// production returns an argument that aims the call at the real environment. A switch is enough by
// itself; a name counts when something is being changed.
func production(args []string, changes bool) string {
	for i, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		switch {
		case name == "--mode" || i > 0 && args[i-1] == "--mode": // how bundlers are told to minify
		case value == "" && (name == "--prod" || name == "--production"),
			changes && (listed("production", strings.TrimPrefix(arg, "--")) || listed("production", value)):
			return arg
		}
	}
	return ""
}
