package caveat_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/keys"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/internal/review"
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

// enrolled returns a place under a server's settings, and that server's key.
func enrolled(t *testing.T, settings string) (*gatetest.Place, *keys.Keys) {
	p, server := gatetest.New(t), keys.Random()
	policy := &fleet.Policy{Version: 1, Files: map[string]string{"config.toml": settings}}
	policy.Signature = fleet.Sign(server, policy.Statement())
	if err := fleet.Create(p.Gate.Dir(), fleet.Enrolment{URL: "https://caveat.example.com", ServerKey: receipt.Hash(server.Public())}, policy); err != nil {
		t.Fatal(err)
	}
	return p, server
}

func TestAServersPolicyThatNamesNoProfileCannotBeLoosened(t *testing.T) {
	p, _ := enrolled(t, `posture = "gate"`)
	p.Write("../.caveat/config.toml", "profile = \"autonomous\"\n")
	p.Write("../.caveat/policies/all.cedar", "permit (principal, action, resource);")
	p.Expect(action.Ask, "git push origin main", "terraform destroy")
}

func TestAnEnrolledMachineSendsPeopleToItsServer(t *testing.T) {
	p, _ := enrolled(t, "")
	event := caveat.Event{Runtime: action.RuntimeShell, Command: "git push origin main", Cwd: p.Project, Session: "s"}
	held := p.Gate.Check(event)
	records, err := ledger.Open(p.Gate.Dir())
	if err != nil {
		t.Fatal(err)
	}
	var list strings.Builder
	if err := errors.Join(review.Desk{Ledger: records, Out: &list}.Approvals(false, false), p.Gate.Answer(held.Approval, false)); err != nil {
		t.Fatal(err)
	}
	agent, err := camel.New(camel.Options{
		Gate:  p.Gate,
		Tools: []camel.Tool{camel.Func("archive", "Archives.", func(context.Context, struct{}) (string, error) { return "", nil })},
		Ask: func(context.Context, camel.Question) (bool, error) {
			return false, errors.New("it asked at the terminal")
		},
	})
	if err == nil {
		_, err = agent.Run(t.Context(), "archive()")
	}
	for _, told := range []string{list.String(), p.Gate.Check(event).Advice, fmt.Sprint(err)} {
		if !strings.Contains(told, "https://caveat.example.com/#/approvals/") || strings.Contains(told, "caveat approve") || strings.Contains(told, "terminal") {
			t.Errorf("they are told: %s", told)
		}
	}
}

func TestOnlyTheServersOwnFreshGrantCounts(t *testing.T) {
	p, server := enrolled(t, `profile = "developer"`)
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
