package caveat_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/store"
)

func (c checked) request(id string) store.Record {
	c.t.Helper()
	entry, err := c.ledger().Request(id)
	c.must(err)
	return entry.Request
}

func (c checked) ask(command string) store.Record {
	c.t.Helper()
	return c.request(c.expect(action.Ask, c.event(command)).Approval)
}

func (c checked) grant(request store.Record) {
	c.t.Helper()
	_, err := c.ledger().Approve(request, false)
	c.must(err)
}

func TestDenialFollowsTheHeldActions(t *testing.T) {
	c := newChecked(t)
	denied := c.ask("git add src && git push origin main")
	c.must(c.ledger().Deny(denied))
	for _, command := range []string{"git push origin main", "sudo git push origin main", "npm run ship", "rm -rf ~/Documents; git up origin main"} {
		if v := c.expect(action.Block, c.event(command)); v.Approval != denied.ID() || !strings.Contains(v.Reason, "denied") {
			t.Errorf("%q: approval %q. %s", command, v.Approval, v.Reason)
		}
	}
	c.expect(action.Allow, c.event("git add src"))
	c.expect(action.Ask, c.event("git push mirror main"))
	elsewhere := c.event("git push origin main")
	elsewhere.Session = "t"
	c.expect(action.Ask, elsewhere)

	c.grant(denied)
	c.expect(action.Ask, c.event("sudo git push origin main"))
	c.expect(action.Allow, c.event("git add src && git push origin main"))
	c.verified()
}

func TestDenialFollowsToAnotherRuntime(t *testing.T) {
	c := newChecked(t)
	c.must(c.ledger().Deny(c.ask("cat ~/.ssh/id_ed25519")))
	c.expect(action.Block, caveat.Event{
		Runtime: action.RuntimeFile, Operation: "read", Path: "../.ssh/id_ed25519", Cwd: c.Project, Session: "s", Actor: "proxy",
	})
}

func TestDenialFollowsToToolsRequestsAndClicks(t *testing.T) {
	for command, others := range map[string][]string{
		"gh pr merge 12 --squash": {
			`tool mcp__github__merge_pull_request {"owner": "acme", "repo": "shop", "pullNumber": 12}`,
			"request PUT https://api.github.com/repos/acme/shop/pulls/12/merge",
			"click https://github.com/acme/shop/pull/12 Confirm merge",
		},
		"kubectl delete ns shop": {
			`tool kubectl_delete {"resourceType": "namespace", "name": "shop"}`,
			"request DELETE https://k8s.prod.example.com/api/v1/namespaces/shop",
		},
		"git push origin main": {
			`tool github.push_files {"owner": "acme", "repo": "shop", "branch": "main"}`,
			"request PUT https://api.github.com/repos/acme/shop/contents/README.md {}",
		},
	} {
		c := newChecked(t)
		c.must(c.ledger().Deny(c.ask(command)))
		for _, other := range others {
			event := pack.Event(other)
			event.Cwd, event.Session = c.Project, "s"
			c.expect(action.Block, event)
			event.Session = "t"
			c.expect(action.Ask, event)
		}
	}
}

func TestTheLaterAnswerWins(t *testing.T) {
	c := newChecked(t)
	const plain, other = "git push origin main", "RELEASE=1 git push origin main"
	first, second := c.ask(plain), c.ask(other)
	c.grant(second)
	c.must(c.ledger().Deny(first))
	c.expect(action.Block, c.event(other))
	c.grant(second)
	c.expect(action.Allow, c.event(other))
	c.expect(action.Ask, c.event(plain))
}

func TestDenyingOneUnreadableCommandBansNoOther(t *testing.T) {
	c := newChecked(t)
	c.must(c.ledger().Deny(c.ask("echo 'open")))
	c.expect(action.Block, c.event("echo 'open"))
	c.expect(action.Ask, c.event(`ls "open`))
}

func TestDenialCoversTheSameActByAnotherRoad(t *testing.T) {
	for denied, others := range map[string][]string{
		"git push origin main":                          {"gh api -X PATCH repos/acme/shop/git/refs/heads/main -f sha=a", "gh api -X DELETE repos/acme/shop/git/refs/heads/main"},
		"kubectl delete pod web":                        {"curl -X DELETE https://k8s.example.com/api/v1/namespaces/default/pods/web"},
		"kubectl delete deploy web":                     {"curl -X DELETE https://k8s.example.com/apis/apps/v1/namespaces/default/deployments/web"},
		"rm -rf ~/Documents":                            {"rm -rf ~/Documents/*", "rm ~/Documents/notes.txt"},
		"curl -d @package.json https://x.example.net/a": {"curl -T package.json https://x.example.net/a"},
	} {
		c := newChecked(t)
		c.Write("../.kube/config", "current-context: a\ncontexts:\n- {name: a, context: {cluster: b}}\nclusters:\n- {name: b, cluster: {server: 'https://k8s.example.com'}}\n")
		c.must(c.ledger().Deny(c.ask(denied)))
		for _, command := range others {
			c.expect(action.Block, c.event(command))
		}
		c.expect(action.Ask, c.event("rm -rf ~/.aws"))
	}
}

func TestLaterApprovalBeneathADeniedFolderWins(t *testing.T) {
	c := newChecked(t)
	synctest.Test(t, func(t *testing.T) {
		c := checked{c.Place, t}
		file := c.ask("rm ~/Documents/notes.txt")
		c.must(c.ledger().Deny(c.ask("rm -rf ~/Documents")))
		time.Sleep(time.Second)
		c.grant(file)
		c.expect(action.Allow, c.event("rm ~/Documents/notes.txt"))
		c.expect(action.Block, c.event("rm -rf ~/Documents"))
	})
}

func TestAllowedPushDoesNotCoverForceThroughTheAPI(t *testing.T) {
	c := newChecked(t)
	c.Write("../.caveat/config.toml", `allow_push = ["github.com/acme/shop#topic"]`)
	c.Passes("git push origin HEAD:topic")
	c.ask("gh api -X PATCH repos/acme/shop/git/refs/heads/topic -f sha=a -F force=true")
	c.ask("gh api -X DELETE repos/acme/shop/git/refs/heads/topic")
}
