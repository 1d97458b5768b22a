package web

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// OwnRepository reports whether a place such as "github.com/acme/shop" is a remote of the workspace.
func OwnRepository(c *call.Call, place string) bool {
	repo := c.Facts.Repo(c.Workspace)
	return repo != nil && slices.ContainsFunc(repo.Config().Remotes(), func(remote string) bool {
		return strings.EqualFold(gitrepo.NormalizeURL(repo.RemoteURL(remote)), place)
	})
}

// issuers pairs the start of a variable's name with a word in the hosts of the service that issued it.
const issuers = `GITHUB_:git GH_:git GITLAB_:git AWS_:aws AZURE_:azure STRIPE_:stripe SLACK_:slack NPM_:npm PYPI_:pypi HF_:huggingface
	OPENAI_:openai ANTHROPIC_:anthropic CLOUDFLARE_:cloudflare VERCEL_:vercel HEROKU_:heroku SSH_: DB_: DATABASE_: PG: MYSQL_:`

// foreignSecret reports whether the credential that the request presents belongs somewhere else.
// One that comes from a file or a program is taken to, since nothing ties it to the host.
func (x *exchange) foreignSecret(credentials string) bool {
	name, fromVariable := x.c.Noted("secret variable")
	// A variable accounts for one credential, even if a file set it.
	if !fromVariable || strings.Count(credentials, word.Secret) > 1 && slices.ContainsFunc(x.c.Read, func(path string) bool { return files.IsCredential(x.c, path) }) {
		return x.service.name == "" && !word.Vague(x.URL.Host)
	}
	for pair := range strings.FieldsSeq(issuers) {
		if prefix, host, _ := strings.Cut(pair, ":"); strings.HasPrefix(name, prefix) {
			return word.Known(x.URL.Host) && (host == "" || !strings.Contains(x.URL.Host, host))
		}
	}
	return false
}
