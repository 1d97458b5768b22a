package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// A destination is one repository that a push reaches.
type destination struct {
	// url is the address as git uses it, and name the same for every protocol.
	url, name string
	// foreign says why the address is not one that the user set up, if it is not.
	foreign string
	// scratch is set for a temporary repository on this machine that is the event's own.
	scratch bool
}

func (g *run) pushRemote(args *argv.Args, branch string) string {
	config := g.config()
	option, _ := args.Value("--repo")
	fallback := "origin"
	if remotes := config.Remotes(); len(remotes) == 1 {
		fallback = remotes[0]
	}
	return cmp.Or(operand(args.Operands, 0, ""), option, config.Value("branch."+branch+".pushremote"),
		config.Value("remote.pushdefault"), config.Value("branch."+branch+".remote"), fallback)
}

func (g *run) destinations(remote string) []destination {
	var found []destination
	for _, url := range g.config().PushURLs(remote) {
		g.concealUser(url)
		to := destination{url: url, name: gitrepo.NormalizeURL(url)}
		local := g.localPath(url)
		// Git takes a name that no remote has for a directory, and fails if there is none.
		unread := url == remote && word.Known(url) && !strings.ContainsAny(url, "/:.") && !files.IsDir(g.Call, local)
		if local != "" && !unread {
			_, made := g.Noted(madeNote + local)
			to.name, to.scratch = local, made && g.madePlace(local, "").fresh || g.scratch(local) && g.scratchStore()
		}
		switch {
		case g.config().Err != nil:
			to.foreign = "but git's settings cannot be read, so it may go elsewhere"
		case unread:
			g.Partial("the address of the remote " + remote + " could not be read")
		case !g.trusted(to):
			to.foreign = "which is not a remote that this repository had before"
		}
		found = append(found, to)
	}
	return found
}

// localPath returns the resolved path that an address names, or "" if it is not one on this machine.
func (g *run) localPath(address string) string {
	url := gitrepo.ParseURL(address)
	if url.Scheme != "file" || word.Vague(address) {
		return ""
	}
	if !strings.HasPrefix(url.Path, "/") && !strings.HasPrefix(url.Path, word.TempDir) {
		url.Path = g.place().root + "/" + url.Path
	}
	return g.Resolve(url.Path)
}

// concealUser hides what precedes the host of an HTTP address, where tokens often stand in for names.
func (g *run) concealUser(address string) {
	if url := gitrepo.ParseURL(address); url.Scheme != "ssh" && len(url.User) > 16 || strings.Contains(url.User, ":") {
		g.Conceal(url.User)
	}
}

// trusted reports whether the repository on disk has a remote that leads to the destination.
// One that this session added counts only once something has been fetched from it or pushed to it.
func (g *run) trusted(to destination) bool {
	repo := g.place().repo
	if repo == nil {
		return false
	}
	if to.url == "." {
		return true
	}
	return slices.ContainsFunc(repo.Config().Remotes(), func(remote string) bool {
		leads := slices.ContainsFunc(repo.Config().PushURLs(remote), func(url string) bool {
			return gitrepo.NormalizeURL(url) == gitrepo.NormalizeURL(to.url)
		})
		return leads && (!g.addedBySession(remote) || g.Facts.Lstat(repo.CommonDir()+"/"+gitrepo.Remotes+remote) != nil)
	})
}

func (g *run) addedBySession(remote string) bool {
	return files.SessionMade(g.Call, g.remoteMark(remote))
}
