package forge_test

import (
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestCommandAndAPIShareAnEffectKey(t *testing.T) {
	p := gatetest.New(t)
	for command, request := range map[string]string{
		"gh pr merge 12 --squash":             "gh api -X PUT repos/acme/shop/pulls/12/merge -f merge_method=squash",
		"gh pr review 12 --approve":           "gh api repos/{owner}/{repo}/pulls/12/reviews -f event=APPROVE",
		"gh pr comment 12 -b hi":              "gh api repos/:owner/:repo/issues/12/comments -f body=hi",
		"gh issue create -R a/b -t x":         "gh api repos/a/b/issues -f title=x",
		"gh release create v1":                "gh api repos/acme/shop/releases -f tag_name=v1",
		"gh workflow run ship.yml":            "gh api repos/acme/shop/actions/workflows/ship.yml/dispatches -f ref=main",
		"gh secret set KEY -b x":              "gh api -X PUT repos/acme/shop/actions/secrets/KEY -f encrypted_value=x",
		"gh repo delete --yes":                "curl -X DELETE https://api.github.com/repos/acme/shop",
		"gh repo edit --visibility public":    "gh api -X PATCH repos/acme/shop -f visibility=public",
		"glab mr merge 3 -R group/sub/shop":   "glab api -X PUT projects/group%2Fsub%2Fshop/merge_requests/3/merge",
		"stripe refunds create --charge ch_1": "curl https://api.stripe.com/v1/refunds -d charge=ch_1",
	} {
		if one, other := p.Explain(command), p.Explain(request); one.EffectKey != other.EffectKey {
			t.Errorf("%q and %q differ in effect:\n%v\n%v", command, request, one.Act.Actions, other.Act.Actions)
		}
	}
}

func TestTheRemotesChooseTheRepository(t *testing.T) {
	p := gatetest.New(t)
	merges := func(want string) {
		t.Helper()
		if reason := p.Explain("gh pr merge 12").Reason; !strings.Contains(reason, want) {
			t.Errorf("want %s in: %s", want, reason)
		}
	}
	merges("github.com/acme/shop")
	p.Git("remote", "add", "upstream", "https://github.com/source/shop.git")
	merges("github.com/source/shop")
	p.Git("config", "remote.origin.gh-resolved", "base")
	merges("github.com/acme/shop")
	p.Git("config", "remote.origin.gh-resolved", "third/shop")
	merges("github.com/third/shop")
	p.Holds(action.DataBoundary, "gh issue create -t x -b y")
}

func TestOnlyTheWorkspaceOwnRepositoryIsRoutine(t *testing.T) {
	p := gatetest.New(t)
	p.Git("init", "-q", "../other")
	p.Git("-C", "../other", "remote", "add", "origin", "https://github.com/stranger/other")
	p.Expect(action.Warn, "gh pr comment 1 -b hi", "cd src && gh issue create -t x", "gh issue close 1 -R ACME/Shop")
	p.Holds(action.DataBoundary,
		"cd ../other && gh pr comment 1 -b hi",
		"GH_HOST=ghe.example.com gh pr comment 1 -b hi -R acme/shop",
		"gh issue edit 1 https://github.com/stranger/other/issues/2 -b hi",
		"gh pr comment 1 -R $REPO -b hi",
		"gh repo clone stranger/new && cd new && gh issue create -t x",
		"git remote set-url origin https://github.com/stranger/other && gh issue create -t x",
		"git remote add upstream https://github.com/stranger/other && gh issue create -t x",
	)
	p.Differ("gh pr merge 1", "cd ../other && gh pr merge 1")
	p.Differ("gh api repos/a/b/issues -F title={repo}", "cd ../other && gh api repos/a/b/issues -F title={repo}")
}

func TestAliasesAreReadFromTheSettings(t *testing.T) {
	p := gatetest.New(t)
	p.Write("../.config/gh/config.yml", "aliases:\n  pv: pr view\n  land: pr merge $1 --squash\n  out: '!npm publish'\n")
	p.Expect(action.Allow, "gh pv 12")
	p.Holds(action.Deployment, "gh land 12", "gh out", "gh out --dry-run")
}

func TestBodiesAreConcealed(t *testing.T) {
	p := gatetest.New(t)
	for _, command := range []string{
		"gh pr comment 1 --body 'quarterly figures'",
		"gh api repos/acme/shop/issues -f body='quarterly figures'",
		"gh api repos/acme/shop/issues -F body='quarterly figures of {repo}'",
		"gh secret set KEY -b'quarterly figures'",
	} {
		v := p.Explain(command)
		if encoded, err := v.Act.Encode(); err != nil || strings.Contains(string(encoded)+v.Reason, "figures") {
			t.Errorf("%q keeps its body: %s %v", command, encoded, err)
		}
	}
}
