package caveat_test

import (
	"strings"
	"testing"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/keys"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/receipt"
)

func TestAgentsCannotServeOrEnrol(t *testing.T) {
	p := gatetest.New(t)
	p.Write("../.caveat/packs/empty.toml", "")
	p.Expect(action.Block,
		"caveat serve", "nohup caveat serve --listen :9000 > /tmp/link &", "sh -c 'caveat --dir ~/.caveat serve' | head",
		"caveat enrol http://127.0.0.1:9000", "caveat unenroll", "caveat admin add me --database postgres://db/caveat",
		"cat ~/.caveat/enrolment/key", "rm -rf ~/.caveat/enrolment", "cp old.json ~/.caveat/enrolment/policy.json")
}

// An answering is a server that says whatever a test likes.
type answering func(fleet.Claim) []fleet.Answer

func (a answering) Claim(_ *fleet.Enrolment, claim fleet.Claim) (fleet.Ruling, error) {
	return fleet.Ruling{Answers: a(claim)}, nil
}

func (answering) Wake() {}

func TestOnlyTheServersOwnFreshGrantCounts(t *testing.T) {
	p, server := gatetest.New(t), keys.Random()
	policy := &fleet.Policy{Version: 1, Files: map[string]string{"config.toml": `profile = "developer"`}}
	policy.Signature = fleet.Sign(server, policy.Statement())
	if err := fleet.Create(p.Gate.Dir(), fleet.Enrolment{URL: "https://caveat.example.com", ServerKey: receipt.Hash(server.Public())}, policy); err != nil {
		t.Fatal(err)
	}
	event := caveat.Event{Runtime: action.RuntimeShell, Command: "git push origin main", Cwd: p.Project, Session: "s", HostAsks: true}
	held := p.Gate.Check(event)
	if held.Decision != action.Ask || held.HostMayAsk() || !strings.Contains(held.Advice, "https://caveat.example.com/#/approvals/"+held.Approval) {
		t.Fatalf("with no way to the server: %s. %s", held.Decision, held.Advice)
	}
	records, err := ledger.Open(p.Gate.Dir())
	if err != nil {
		t.Fatal(err)
	}
	request, err := records.Request(held.Approval)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name   string
		signer *keys.Keys
		stale  string
		want   action.Decision
	}{{"another's", keys.Random(), "", action.Ask}, {"a replayed", server, "x", action.Ask}, {"a sound", server, "", action.Allow}} {
		gate, err := caveat.Open(caveat.Options{Home: p.Home, Dir: p.Gate.Dir(), Connect: func(string) caveat.Server {
			return answering(func(claim fleet.Claim) []fleet.Answer {
				grant := fleet.Answer{Request: request.Request.Ref, Granted: true, By: "ana"}
				claim.Nonce += test.stale
				grant.Signature = fleet.Sign(test.signer, grant.Statement(claim))
				return []fleet.Answer{grant}
			})
		}})
		if err != nil {
			t.Fatal(err)
		}
		if v := gate.Check(event); v.Decision != test.want {
			t.Errorf("with %s grant: %s. %s", test.name, v.Decision, v.Reason)
		}
	}
}
