package forge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// noteDefault is left by a call that changes which repository later ones mean.
const noteDefault = "forge.default"

// resolve turns a pack's variables site and repo into a name such as "github.com/acme/shop".
// Its arguments say more:
//
//	item      the first operand is a pull request or an issue, which sets the variable item
//	branch    item is the current branch where no operand names one
//	named     the first operand is the repository
//	own       the act is routine in the workspace's own repository
//	here      the act also touches the working directory
//	default   the act changes which repository later calls mean
func resolve(in *pack.Invocation) {
	said := func(what string) bool { return slices.Contains(in.With, what) }
	given, operands := in.Var("repo"), in.Operands()
	if said("named") && len(operands) > 0 {
		given = operands[0]
		operands[0] = repository(in, given)
	}
	if said("item") && len(operands) > 0 {
		if address, number, ok := splitItem(operands[0]); ok {
			given, operands[0] = address, number
		}
		operands[0] = strings.TrimLeft(operands[0], "#!")
		in.Set("item", operands[0])
	} else if said("branch") {
		in.Set("item", branch(in))
	}
	if said("here") || in.Parsed.On("--delete-branch") && !in.Parsed.Has("--repo") {
		in.Set("folder", in.Dir)
	}
	name := repository(in, given)
	in.Set("repo", name)
	in.Parsed.Options = slices.DeleteFunc(in.Parsed.Options, func(o argv.Option) bool { return o.Name == "--repo" })

	// Several items may be given, and any of them can be an address in another repository.
	elsewhere := said("item") && slices.ContainsFunc(operands, func(operand string) bool { return strings.Contains(operand, "://") })
	if said("own") && !elsewhere && (name == in.Workspace || web.OwnRepository(in.Call, name)) {
		in.AddTraits(action.Routine)
	}
	if said("own") && word.From(word.Derived(in.Args...), word.Secret) {
		in.AddTraits(action.Credential)
	}
	if said("default") {
		in.Note(noteDefault, "")
	}
}

// splitItem splits an address such as https://github.com/acme/shop/pull/12/files.
func splitItem(text string) (address, number string, ok bool) {
	if !strings.Contains(text, "://") {
		return "", "", false
	}
	for _, kind := range [...]string{"/-/merge_requests/", "/-/issues/", "/pull/", "/issues/", "/discussions/"} {
		if at := strings.LastIndex(text, kind); at >= 0 {
			number = text[at+len(kind):]
			return text[:at], number[:strings.IndexAny(number+"/", "/#?")], true
		}
	}
	return "", "", false
}

// repository names what is given, or else what the working directory's remotes imply.
func repository(in *pack.Invocation, given string) string {
	site := strings.TrimSuffix(strings.TrimPrefix(in.Var("site"), "https://"), "/")
	first, _, _ := strings.Cut(given, "/")
	switch {
	case given == "":
		return implied(in, site)
	case strings.Contains(first, ":"):
		return gitrepo.NormalizeURL(given)
	case strings.Contains(first, ".") && strings.Count(given, "/") > 1:
		return given
	}
	return site + "/" + strings.TrimPrefix(given, "=")
}

func checkout(in *pack.Invocation, dir string) *gitrepo.Repo {
	if in.Host != nil || !word.Literal(dir) {
		return nil
	}
	return in.Facts.Repo(in.Resolve(dir))
}

// earlier reports whether the event has already changed the checkout with one of the operations.
func earlier(in *pack.Invocation, operations ...string) bool {
	return slices.ContainsFunc(in.Actions, func(a action.Action) bool {
		return a.Category != action.Observation && slices.Contains(operations, a.Operation)
	})
}

func branch(in *pack.Invocation) string {
	if repo := checkout(in, in.Dir); repo != nil && !earlier(in, "checkout", "switch", "pr_checkout", "mr_checkout") {
		return cmp.Or(repo.Branch(), "HEAD")
	}
	return word.Unknown
}

// implied chooses among the remotes as gh does: one marked as the default, else one on the site,
// with upstream, github and origin before the rest.
func implied(in *pack.Invocation, site string) string {
	repo := checkout(in, in.Dir)
	_, changed := in.Noted(noteDefault)
	if pending, _ := in.Expected(in.Resolve(in.Dir)); repo == nil || changed || earlier(in, "remote") || pending.Content != "" {
		return word.Unknown // the last is a clone that the event itself makes
	}
	config := repo.Config()
	var first, onSite string
	for _, remote := range append([]string{"upstream", "github", "gitlab", "origin"}, config.Remotes()...) {
		address := repo.RemoteURL(remote)
		if address == "" {
			continue
		}
		name := gitrepo.NormalizeURL(address)
		host, _, _ := strings.Cut(name, "/")
		switch marked := config.Value("remote." + remote + "." + in.Name + "-resolved"); {
		case marked == "base":
			return name
		case strings.Contains(marked, "/"):
			return host + "/" + strings.TrimPrefix(marked, "base:")
		case host == site:
			onSite = cmp.Or(onSite, name)
		}
		first = cmp.Or(first, name)
	}
	return cmp.Or(onSite, first, repo.Root) // without a remote, nothing can leave
}
