package caveat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/fleet"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/receipt"
)

// A Server is an enrolled machine's way to its team's server. See [Options.Connect].
type Server = fleet.Server

// wake has an enrolled machine's receipts shipped, in the background.
func (g *Gate) wake() {
	if g.server != nil {
		g.server.Wake()
	}
}

// consult asks an enrolled machine's server about a held call. No lock is held meanwhile.
func (g *Gate) consult(enrolment *fleet.Enrolment, call *receipt.Body) *ledger.Remote {
	heard := &ledger.Remote{URL: enrolment.URL}
	if g.server == nil {
		heard.Silence = errors.New("this program has no way to reach it; use caveat check")
		return heard
	}
	heard.Claim = fleet.ClaimOf(call)
	heard.Claim.PolicyVersion = enrolment.Policy.Version
	ruling, err := g.server.Claim(enrolment, heard.Claim)
	if heard.Silence = err; ruling.Fault != "" {
		heard.Silence = errors.New("it no longer trusts this machine's log, because " + ruling.Fault)
	}
	heard.Ruling = ruling
	heard.Answers = slices.DeleteFunc(ruling.Answers, func(a fleet.Answer) bool { return a.Granted && !enrolment.Vouches(&a, heard.Claim) })
	return heard
}

// referToServer advises the agent on a request that only the server can grant.
func (v *Verdict) referToServer(request receipt.Ref, heard *ledger.Remote) {
	v.Approval, v.Link, v.request, v.claim = request.ID(), v.base.Enrolment().Link(request.ID()), request, heard.Claim
	people := "an approver"
	if v.Approvers > 1 {
		people = fmt.Sprint(v.Approvers, " approvers")
	}
	if heard.Silence != nil {
		v.Advice += " It must wait, because the approval server cannot grant anything now: " + sentence(action.Printable(heard.Silence.Error())) +
			" Carry on with other work."
	}
	v.Advice = strings.TrimSpace(fmt.Sprintf("%s Ask the user to have %s answer at %s and then retry the same command unchanged. "+
		"Do not open that yourself, and do not work around this.", v.Advice, people, v.Link))
}

// answeredOnServer reports whether checking a held event again would get another answer. It spends nothing.
func (g *Gate) answeredOnServer(v *Verdict) bool {
	if v.Link == "" || g.server == nil {
		return false
	}
	claim := v.claim
	claim.Peek = true
	ruling, _ := g.server.Claim(v.base.Enrolment(), claim) // while the server is down, the event waits
	return ruling.Policy != nil || ruling.Fault == "" && ruling.Dropped(v.request) ||
		slices.ContainsFunc(ruling.Answers, func(a fleet.Answer) bool { return a.Granted || a.Request == v.request })
}

// HostMayAsk reports whether one person's yes, in a host's own prompt or at this machine's terminal, is enough for a question.
func (v *Verdict) HostMayAsk() bool { return v.Approvers <= 1 && v.base.Enrolment() == nil }
