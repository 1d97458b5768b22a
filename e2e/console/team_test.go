//go:build e2e

package console

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/e2e/server/team"
	"github.com/caveat-gate/caveat/e2e/world"
)

// hook sends a command to the hook as Claude Code does. It returns "" if the command may run.
func hook(w *world.World, id, command string) string {
	payload, err := json.Marshal(object{
		"hook_event_name": "PreToolUse", "session_id": "s", "cwd": w.Project, "permission_mode": "default",
		"tool_name": "Bash", "tool_use_id": id, "tool_input": object{"command": command},
	})
	world.Must(w.T, err)
	cmd := w.Command(w.Caveat, "hook", "claude")
	cmd.Stdin = bytes.NewReader(payload)
	output, _ := cmd.CombinedOutput() // a refusal may come with any status
	return string(output)
}

// signIn follows a link in a new browser, and signs in at the provider's own pages.
func signIn(t *testing.T, site *team.Team, name, link string) *browser {
	b := newBrowser(t, site.URL)
	b.load(link)
	b.click("#sign-in")
	b.fillIn("[name=login]", name)
	b.fillIn("[name=password]", "any\r")
	b.await("document.querySelector('[name=prompt][value=consent]') && document.readyState === 'complete'")
	run(b, chromedp.Click(chromedp.CSS("[type=submit]")))
	b.awaitText("footer", name+"@example.com")
	b.awaitReady("main")
	b.takeComplaints() // the provider's pages are not the console's
	return b
}

func TestTwoPeopleApproveAHeldHook(t *testing.T) {
	site := team.Start(t, team.StartPostgres(t).NewDatabase(t))
	site.Publish(`posture = "dual_control"`)

	root := signIn(t, site, "root", site.URL+"/#/credentials")
	root.fillIn("#field-name", "laptop\r")
	root.awaitText("#token", "caveat_machine_")
	root.inspect("team-credentials")
	laptop := world.New(t)
	enrol := laptop.Command(laptop.Caveat, "enrol", site.URL)
	enrol.Stdin = strings.NewReader(root.text("#token"))
	t.Cleanup(func() { team.StopShipping(laptop) })
	world.Must(t, enrol.Run())

	link := regexp.MustCompile(`http://\S+/#/approvals/[0-9a-f]+`).FindString(hook(laptop, "1", push))
	if link == "" {
		t.Fatal("the hook is not held with a link to its request")
	}
	root.awaitText("#waiting", "1")
	ana, ben := signIn(t, site, "ana", link), signIn(t, site, "ben", link)
	ana.awaitText("#answer", "0 of 2 approvals")
	// The second approver is offered the same terms, since other terms would start the count again.
	ana.click("#next-session")
	ana.click("#approve")
	ana.awaitText("#answer", "You have approved")
	if ana.count("#approve, [href='#/credentials']") > 0 || hook(laptop, "2", push) == "" {
		t.Error("one approver has more than one approver's say")
	}
	vic := signIn(t, site, "vic", link)
	vic.awaitText("#answer", "As a viewer you cannot answer")
	ben.look(phone)
	ben.awaitText("#answer", "✓ ana@example.com")
	ben.inspect("team-request-phone")
	ben.click("#approve")
	ana.awaitText("#answer", "Approved.")
	ana.inspect("team-request")

	if refusal := hook(laptop, "3", push); refusal != "" {
		t.Errorf("the retry is refused: %s", refusal)
	}
	if hook(laptop, "4", push) == "" {
		t.Error("a second retry passes")
	}
	ana.awaitText("#answer", "has used the approval")

	for page, text := range map[string]string{
		"machines": "current policy", "sessions": "on laptop", "sessions/s": push, "receipts": "ben@example.com", "coverage": "claude", "graph": "git push",
	} {
		root.open(page)
		root.awaitText("main", text)
	}
	root.open("machines")
	root.inspect("team-machines")
	root.open("credentials")
	eval[bool](root, "window.confirm = () => true, true")
	root.click("[aria-label='Revoke laptop']")
	root.awaitText("tbody", "revoked")
	if refusal := hook(laptop, "5", push); !strings.Contains(refusal, "revoked") {
		t.Errorf("a revoked machine is told %s", refusal)
	}
	for _, each := range []*browser{root, ana, ben, vic} {
		each.expectQuiet()
	}
}
