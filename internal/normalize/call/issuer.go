package call

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace/gitrepo"
)

// NoteWebhook is left when the event reads a variable that is named like a webhook's address.
const NoteWebhook = "webhook variable"

// services pairs the programs that print a service's credentials, and the starts of the variables
// that hold them, with its domains. "remotes" stands for the hosts of the workspace's repository.
const services = `gh $GITHUB_ $GH_ $GHCR_ : github.com githubusercontent.com ghcr.io ghe.com github.ai githubcopilot.com remotes
glab $GITLAB_ : gitlab.com remotes
aws $AWS_ : amazonaws.com amazonaws.com.cn ecr.aws api.aws
gcloud $GCLOUD_ $GCP_ : googleapis.com gcr.io pkg.dev google.com
az $AZURE_ : azure.com azure.net azurecr.io windows.net microsoft.com microsoftonline.com visualstudio.com
$DOCKERHUB_ $DOCKER_HUB_ : docker.io docker.com
$STRIPE_ : stripe.com
$SLACK_ : slack.com
$NPM_ : npmjs.org npmjs.com pkg.github.com
$PYPI_ : pypi.org
$HF_ : huggingface.co huggingface.cloud hf.co
$OPENAI_ : openai.com openai.azure.com
$ANTHROPIC_ : anthropic.com
$CLOUDFLARE_ : cloudflare.com
$VERCEL_ : vercel.com vercel.app
heroku $HEROKU_ : heroku.com
$SSH_ $DB_ $DATABASE_ $PG $MYSQL_ :
`

// maxIssuers is more credentials than one call presents.
const maxIssuers = 32

// Issued records where a credential now in hand came from.
func (t *Trace) Issued(issuer string) {
	if len(t.Issuers) < maxIssuers && !slices.Contains(t.Issuers, issuer) {
		t.Issuers = append(t.Issuers, issuer)
	}
}

// A Standing says how a credential relates to the host that is given it.
type Standing int

// The standings, from the best to the worst.
const (
	Own      Standing = iota // the host is the issuer's, or is only known at run time
	Named                    // it is in a variable whose name says no service, so the user set it for the task
	Untraced                 // it comes from a file, or a program that keeps secrets for many services
	Foreign                  // it belongs to another service
)

// StandingAt returns the worst standing of the credentials in hand at a host.
func (t *Trace) StandingAt(host string) Standing {
	if len(t.Issuers) == 0 {
		return Untraced
	}
	worst := Own
	for _, issuer := range t.Issuers {
		switch domains, known := domainsOf(issuer); {
		case !known && issuer[0] == '$':
			worst = max(worst, Named)
		case !known:
			worst = max(worst, Untraced)
		case !t.serves(domains, strings.ToLower(host)):
			return Foreign
		}
	}
	return worst
}

func domainsOf(issuer string) (string, bool) {
	for line := range strings.Lines(services) {
		issuers, domains, _ := strings.Cut(line, ":")
		for each := range strings.FieldsSeq(issuers) {
			if each == issuer || each[0] == '$' && strings.HasPrefix(issuer, each) {
				return domains, true
			}
		}
	}
	return "", false
}

func (t *Trace) serves(domains, host string) bool {
	if word.Vague(host) && !strings.Contains(host, ".") {
		return true
	}
	// Anyone can run a server under these parts of Amazon's domain.
	if slices.ContainsFunc([]string{".execute-api.", ".compute.", ".compute-1.", ".elb."}, func(part string) bool { return strings.Contains(host, part) }) {
		return false
	}
	for domain := range strings.FieldsSeq(domains) {
		if host == domain || strings.HasSuffix(host, "."+domain) || domain == "remotes" && t.hostsRepository(host) {
			return true
		}
	}
	return false
}

func (t *Trace) hostsRepository(host string) bool {
	repo := t.Facts.Repo(t.Workspace)
	return repo != nil && slices.ContainsFunc(repo.Config().Remotes(), func(remote string) bool {
		own := strings.ToLower(gitrepo.ParseURL(repo.RemoteURL(remote)).Host)
		return own != "" && (host == own || strings.HasSuffix(host, "."+own))
	})
}
