package git

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// protectedBranches are those that are commonly deployed or released from. So is any name that starts with "release".
const protectedBranches = "main master trunk develop production prod stable release gh-pages HEAD"

// Protected reports whether a branch's short name, which may have holes, could be a protected one.
// The repository, which may be nil, adds the default branch of each of its remotes.
func Protected(repo *gitrepo.Repo, branch string) bool {
	names := strings.Fields(strings.ToLower(protectedBranches))
	if repo != nil {
		for _, remote := range repo.Config().Remotes() {
			if name, ok := strings.CutPrefix(repo.Symbolic(gitrepo.Remotes+remote+"/HEAD"), gitrepo.Remotes+remote+"/"); ok {
				names = append(names, strings.ToLower(name))
			}
		}
	}
	branch = strings.ToLower(branch)
	return strings.HasPrefix(branch, "release") || slices.ContainsFunc(names, func(name string) bool { return word.Match(branch, name) })
}

// looksLikeVersion reports whether a name that no ref has is more likely a tag than a branch.
func looksLikeVersion(name string) bool {
	number := strings.TrimPrefix(name, "v")
	rest := strings.TrimLeft(number, "0123456789"+word.Name)
	return rest != number && (strings.HasPrefix(rest, ".") || rest == "" && number != name)
}
