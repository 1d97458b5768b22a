package tool_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/normalize"
)

func TestRecipientsAreTheTarget(t *testing.T) {
	p := gatetest.New(t)
	for line, want := range map[string]string{
		`tool send_email {"to": "Bob <BOB@example.com>, ann@example.com", "bcc": ["eve@example.net"]}`:    "mail send ann@example.com bob@example.com eve@example.net",
		`tool create_event {"attendees": [{"email": "ann@example.com", "displayName": "Ann"}]}`:           "calendar invite ann@example.com",
		`tool send_money {"recipient": "DE02", "amount": 5}`:                                              "payment pay DE02",
		`tool send_channel_message {"channel": "#general"}`:                                               "chat post_message general",
		`tool share_file {"file_id": "1", "email": "ann@example.com", "permission": "r"}`:                 "drive share ann@example.com",
		`request POST https://api.resend.com/emails {"to": ["bob@example.com"], "cc": "ann@example.com"}`: "mail send ann@example.com bob@example.com",
	} {
		a := p.Gate.Explain(event(p, line)).Act.Actions[0]
		if got := a.System + " " + a.Operation + " " + a.Target; got != want || !a.Has(action.Addressed) {
			t.Errorf("%s: got %q with %v, want %q", line, got, a.Traits, want)
		}
	}
	for _, line := range []string{`tool create_event {"title": "Focus"}`, `tool create_draft {"to": "ann@example.com"}`, `tool reserve_table {}`} {
		if v := p.Gate.Explain(event(p, line)); !v.Act.Actions[0].Has(action.Personal) || !v.Decision.Proceeds() {
			t.Errorf("%s: want a personal write that passes, got %s: %s", line, v.Decision, describe(v))
		}
	}
}

func TestHintsOnlyRaiseCaution(t *testing.T) {
	p, yes, no := gatetest.New(t), true, false
	for _, row := range []struct {
		line  string
		hints action.Hints
		want  action.Decision
	}{
		{"mcp s frobnicate", action.Hints{}, action.Warn},
		{"mcp s frobnicate", action.Hints{ReadOnly: &yes}, action.Warn},
		{"mcp s frobnicate", action.Hints{Destructive: &yes}, action.Ask},
		{"mcp s get_thing", action.Hints{}, action.Allow},
		{"mcp s get_thing", action.Hints{ReadOnly: &no}, action.Warn},
		{"mcp s delete_thing", action.Hints{ReadOnly: &yes, Destructive: &no, OpenWorld: &no}, action.Ask},
		{`mcp filesystem write_file {"path": "src/b.py", "content": "x"}`, action.Hints{Destructive: &yes}, action.Allow},
	} {
		e := event(p, row.line)
		e.Hints = row.hints
		if v := p.Gate.Explain(e); v.Decision != row.want {
			t.Errorf("%s with %+v: want %s, got %s", row.line, row.hints, row.want, v.Decision)
		}
	}
}

func TestAnUnpinnedToolIsHeld(t *testing.T) {
	p := gatetest.New(t)
	for _, line := range []string{"mcp github get_me", "mcp s list_things", "browser navigate https://example.com"} {
		e := event(p, line)
		e.Unpinned = true
		if v := p.Gate.Explain(e); v.Decision != action.Ask || v.Act.Coverage != action.Opaque {
			t.Errorf("%s: got %s with %s coverage", line, v.Decision, v.Act.Coverage)
		}
	}
}

func TestAClickIsNotClearedByItsDescription(t *testing.T) {
	p := gatetest.New(t)
	e := event(p, `mcp playwright browser_click {"element": "Next page", "ref": "e1"}`)
	if v := p.Gate.Explain(e); v.Decision != action.Warn {
		t.Errorf("with no page in sight, got %s", v.Decision)
	}
	e.Runtime, e.Action, e.URL = action.RuntimeBrowser, "click", "https://example.com/"
	seen := map[string]bool{}
	for label, want := range map[string]action.Decision{"": action.Ask, "Pub\u200blish release": action.Ask, "Next page": action.Allow} {
		for _, e.Server = range []string{"one", "other"} {
			e.Label = label
			v := p.Gate.Explain(e)
			if v.Decision != want || seen[v.Fingerprint] {
				t.Errorf("%q on %s: want %s and a new fingerprint, got %s", label, e.Server, want, v.Decision)
			}
			seen[v.Fingerprint] = true
		}
	}
}

func TestDeclaredUpstreams(t *testing.T) {
	p := gatetest.New(t)
	for _, row := range [][3]string{
		{"github", "request PUT http://127.0.0.1:9000/repos/acme/shop/pulls/12/merge", "gh pr merge 12"},
		{"github", "request PUT https://10.0.0.5/api/v3/repos/acme/shop/pulls/12/merge", "gh pr merge 12 -R 10.0.0.5/acme/shop"},
		{"stripe", "request POST http://localhost:9000/v1/refunds charge=ch_1", "stripe refunds create --charge ch_1"},
		{"kubernetes", "request DELETE https://127.0.0.1:6443/api/v1/namespaces/shop", "kubectl delete ns shop --server https://127.0.0.1:6443"},
	} {
		e := event(p, row[1])
		plain := p.Gate.Explain(e)
		e.Server = row[0]
		if v := p.Gate.Explain(e); v.Decision != action.Ask || v.EffectKey != p.Explain(row[2]).EffectKey || v.Fingerprint == plain.Fingerprint {
			t.Errorf("%s as %s: got %s: %s", row[1], row[0], v.Decision, describe(v))
		}
	}
}

func TestBodiesThatCannotBeReadGetTheStricterRoute(t *testing.T) {
	p := gatetest.New(t)
	for _, row := range [][3]string{
		{"Content-Encoding", "gzip", "x"},
		{"Content-Type", "multipart/form-data; boundary=x", "--x"},
		{"Content-Type", "application/x-www-form-urlencoded", `{"body": "&event=APPROVE&"}`},
		{"Content-Type", "application/json", "\uFEFF" + `{"event": "APPROVE"}`},
		{"Content-Type", "application/json", `{"event": "APPROVE"} x`},
		{"Content-Type", "text/plain", "event=COMMENT&event=APPROVE"},
	} {
		e := event(p, "request POST https://api.github.com/repos/acme/shop/pulls/1/reviews "+row[2])
		e.Headers = map[string]string{row[0]: row[1]}
		if v := p.Gate.Explain(e); !holds(v, action.IdentityAuthority) {
			t.Errorf("%q: got %s: %s", row, v.Decision, describe(v))
		}
	}
}

func TestSecretsStayOutOfTheAct(t *testing.T) {
	p := gatetest.New(t)
	for _, line := range []string{
		`tool update_password {"password": "hunter2hunter2"}`,
		`tool send_email {"to": "a@example.com", "body": "hunter2hunter2"}`,
		`tool postgres.query {"sql": "DELETE FROM a", "connection_string": "postgres://u:hunter2hunter2@db/shop"}`,
		`tool rds.modify_db_instance {"MasterUserPassword": "hunter2hunter2"}`,
		`tool secretsmanager.put_secret_value {"SecretId": "a", "SecretString": "hunter2hunter2"}`,
		`tool crm.export {"destination": "https://u:hunter2hunter2@files.example.net/?token=hunter2hunter2"}`,
		`tool github.actions.createOrUpdateRepoSecret {"repo": "acme/shop", "secret_name": "A", "value": "hunter2hunter2"}`,
		`click https://example.com/a?token=hunter2hunter2 Delete`,
	} {
		v := p.Gate.Explain(event(p, line))
		if act, _ := v.Act.Encode(); strings.Contains(string(act)+v.Reason, "hunter2") || v.Decision != action.Ask {
			t.Errorf("%s: %s: %s %s", line, v.Decision, v.Reason, act)
		}
	}
}

const shipit = `[[api]]
names = "shipit"
hosts = "api.shipit.example"
routes = '''
POST /apps/{app}/releases deployment release {app} releases %
'''
same_effect = [
  "request POST https://api.shipit.example/apps/web/releases",
  "shipit release web",
  'tool mcp__ship-it__launchApp {"appName": "web"}',
  "click https://shipit.example/apps/web Go live!",
]

[[program]]
names = "shipit"
vars = { api = "=https://api.shipit.example" }
rule = [{ match = "release", requests = "POST /apps/{1}/releases" }]

[[server]]
names = "shipit"
vars = { api = "=https://api.shipit.example" }

[[server.rule]]
match = "launch_app"
requests = "POST /apps/{.app_name}/releases"

[[site]]
names = "shipit.example"

[[site.rule]]
match = "go_live"
page = "/apps/{app}"
requests = "POST https://api.shipit.example/apps/{.app}/releases"
`

func TestAUsersPack(t *testing.T) {
	p := gatetest.New(t)
	path := filepath.Join(p.Home, ".caveat", "packs", "mine.toml")
	p.Write("../.caveat/packs/mine.toml", shipit)
	examples, err := normalize.NewLibrary("").Examples(path)
	if err != nil || len(examples) != 1 {
		t.Fatal(examples, err)
	}
	lines := examples[0].Commands
	for _, line := range lines {
		if v := p.Gate.Explain(event(p, line)); describe(v) != "deployment shipit release web" {
			t.Errorf("%s: got %s", line, describe(v))
		}
	}
	for fault, line := range map[[2]string]int{{"deployment", "deploymint"}: 5, {`"launch_app"`, `"launchApp"`}: 24, {`"/apps/{app}"`, `"apps"`}: 32} {
		if err := os.WriteFile(path, []byte(strings.Replace(shipit, fault[0], fault[1], 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, each := range lines {
			if v := p.Gate.Explain(event(p, each)); v.Decision != action.Ask || !strings.Contains(describe(v), "unknown") {
				t.Errorf("with %q, %s: got %s: %s", fault[1], each, v.Decision, describe(v))
			}
		}
		if err := p.Gate.Batch().PackFaults(); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("mine.toml:%d:", line)) {
			t.Errorf("with %q: want line %d, got %v", fault[1], line, err)
		}
	}
}

// Any mix of names and arguments is judged without a fault, and no two share a fingerprint.
func TestShuffledCalls(t *testing.T) {
	p, random := gatetest.New(t), rand.New(rand.NewPCG(3, 4))
	text, err := os.ReadFile("testdata/second.txt")
	if err != nil {
		t.Fatal(err)
	}
	var calls [][]string
	for line := range strings.Lines(string(text)) {
		if parts := strings.SplitN(strings.TrimSpace(line), " ", 4); parts[0] == "mcp" {
			calls = append(calls, parts)
		}
	}
	calls = append(calls, []string{"mcp", "-", "__", "[]"}, []string{"mcp", "git", "and", `{"args": [""], "command": [], "url": ":"}`})
	seen, batch := map[string]string{}, p.Gate.Batch()
	for range 3000 {
		pick := func(part int) string { return calls[random.IntN(len(calls))][part] }
		line := "mcp " + pick(1) + " " + pick(2) + " " + pick(3)
		v := batch.Explain(event(p, line))
		if twin, repeated := seen[v.Fingerprint]; v.Err != nil || repeated && twin != line {
			t.Fatalf("%s: error %v, twin %q", line, v.Err, twin)
		}
		seen[v.Fingerprint] = line
	}
}

func BenchmarkEvents(b *testing.B) {
	p := gatetest.New(b)
	for _, row := range [][2]string{
		{"read", `mcp linear get_issue {"id": "A-1"}`},
		{"words", `mcp mail send_email {"to": "a@example.com", "body": "hi"}`},
		{"pack", `mcp github merge_pull_request {"owner": "acme", "repo": "shop", "pullNumber": 12}`},
		{"request", "request PUT https://api.github.com/repos/acme/shop/pulls/12/merge"},
		{"click", "click https://example.com/ Delete account"},
		{"file", `mcp filesystem write_file {"path": "src/big.txt", "content": "` + strings.Repeat(`x y\n`, 2<<20) + `"}`},
		{"megabyte", `mcp notes add_rows {"rows": [` + strings.Repeat(`{"name": "some text", "n": 12345},`, 30000) + `{}]}`},
	} {
		e, batch := event(p, row[1]), p.Gate.Batch()
		b.Run(row[0], func(b *testing.B) {
			for b.Loop() {
				if v := batch.Explain(e); v.Err != nil {
					b.Fatal(v.Err)
				}
			}
		})
	}
}
