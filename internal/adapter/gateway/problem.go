package gateway

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// The headers that the gateway adds to a response.
const (
	approvalHeader = "Caveat-Approval"
	receiptHeader  = "Caveat-Receipt"
)

const problemType = "urn:caveat:problem:"

// A problem is an answer of the gateway's own, as RFC 9457 lays it out.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Message repeats the title and the detail where the clients of many APIs look for them.
	Message string `json:"message,omitzero"`

	Decision    action.Decision `json:"decision,omitzero"`
	Approval    string          `json:"approval,omitzero"`
	Link        string          `json:"link,omitzero"`
	Rule        string          `json:"rule,omitzero"`
	Fingerprint string          `json:"fingerprint,omitzero"`
	Receipt     string          `json:"receipt,omitzero"`
}

// refused is for a request that is not judged at all.
func refused(status int, detail string) *problem {
	return &problem{Type: problemType + "unjudgeable", Title: "caveat cannot judge this request", Status: status, Detail: detail}
}

func heldProblem(v *caveat.Verdict) *problem {
	p := &problem{
		Type: problemType + "blocked", Title: "caveat refused this request", Status: http.StatusForbidden, Detail: strings.TrimSpace(v.Reason + " " + v.Advice),
		Decision: v.Decision, Approval: v.Approval, Link: v.Link, Rule: v.Rule, Fingerprint: v.Fingerprint, Receipt: v.Receipt,
	}
	if v.Decision == action.Ask {
		p.Type, p.Title = problemType+"held", "caveat is holding this request for approval"
	}
	return p
}

// refuse answers in the upstream's place.
func (x *exchange) refuse(w http.ResponseWriter, p *problem) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	for name, value := range map[string]string{approvalHeader: p.Approval, receiptHeader: p.Receipt} {
		if value != "" {
			header.Set(name, value)
		}
	}
	message := p.Title + ". " + p.Detail
	var answer any = p
	if x.calls != nil {
		// Ethereum's clients show an error's message only if the status is 200.
		answer = x.rpcErrors(message, p)
		header.Set("Content-Type", "application/json")
	} else {
		p.Message = message
		header.Set("Content-Type", "application/problem+json")
		w.WriteHeader(p.Status)
	}
	_ = json.MarshalWrite(w, answer, jsontext.AllowInvalidUTF8(true)) // a client that has gone needs no answer
}

// note tells the person who runs the gateway.
func (g *Gateway) note(title, reason, approval string) {
	if approval != "" {
		reason += " See " + g.gate.ApproveCommand(approval) + "."
	}
	g.Log.Print(title, ": ", action.Printable(reason))
}
