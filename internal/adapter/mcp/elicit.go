package mcp

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
	"github.com/caveat-gate/caveat/internal/lease"
)

const (
	// questionLife is how long a person has to answer.
	questionLife = lease.Life
	// statePrefix starts the proxy's request states and the ids of its questions, which a server never sees.
	statePrefix = "caveat-question."
	elicit      = "elicitation/create"
	// inputName names the question among a result's inputRequests, and approveField is its one field.
	inputName, approveField = "caveat_approval", "approve"
)

// A held call is one that a person has been asked about.
type held struct {
	approval string
	// refusal is what the model is told unless the answer is yes.
	refusal string
}

// A question is an elicitation of the older revisions, during which the call stays open.
type question struct {
	held
	id      string
	message *wire.Message
	call    *call
	answers chan bool
}

// A resumption is what the proxy needs when a stateless client comes back with its answer.
type resumption struct {
	held
	// state and responses are what the request had for the server, before the client put the proxy's in their place.
	state, responses jsontext.Value
}

// showsForms reads a client's capabilities. An empty elicitation means forms, as it did before there were modes.
func showsForms(capabilities jsontext.Value) bool {
	modes := wire.Get(capabilities, "elicitation")
	return modes.Kind() == '{' && (wire.Get(modes, "form") != nil || wire.Get(modes, "url") == nil)
}

func (c *conversation) canAsk(m *wire.Message) bool {
	if m.Version() != "" {
		return !c.NoElicit && showsForms(wire.Get(m.Params, "_meta", wire.MetaCapabilities))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.NoElicit && c.elicits
}

// form has a required field with no default, since some clients accept an empty form with nobody there.
func form(event *caveat.Event, v *caveat.Verdict) wire.Object {
	message := "caveat: " + action.Printable(v.Reason) + "\n\nThe tool is " + shown(event.Tool) + ", of the server " + shown(event.Server) + "."
	field := wire.Object{"type": "boolean", "title": "Run it once", "description": "Approves exactly this call, as " + v.Approval}
	return wire.Object{
		"message":         message,
		"requestedSchema": wire.Object{"type": "object", "properties": wire.Object{approveField: field}, "required": []string{approveField}},
	}
}

func approves(result jsontext.Value) bool {
	return wire.Text(wire.Get(result, "action")) == "accept" && wire.Get(result, "content", approveField).Kind() == 't'
}

// ask puts a held call to the client's user.
func (c *conversation) ask(m *wire.Message, next *call, v *caveat.Verdict) step {
	asked := held{approval: v.Approval, refusal: refusal(v) + " It was not approved in the client's prompt, so it did not run."}
	if m.Version() != "" {
		p, _ := readParams(m)
		nonce, params := rand.Text(), form(&next.event, v)
		c.states.put(nonce, resumption{asked, p.state.Clone(), p.responses.Clone()}, questionLife)
		params["mode"] = "form"
		inputs := wire.Object{inputName: wire.Object{"method": elicit, "params": params}}
		return c.settle(m, wire.Object{"inputRequests": inputs, stateMember: c.sign(nonce, next)}, "input_required")
	}
	kept, _ := wire.Parse(bytes.Clone(m.Raw))
	q := &question{held: asked, id: statePrefix + rand.Text(), message: kept, call: next, answers: make(chan bool, 1)}
	c.questions.Store(q.id, q)
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.pending[wire.Key(m.ID)]; r != nil {
		r.question = q
	}
	return step{reply: wire.Request(q.id, elicit, form(&next.event, v)).Raw, question: q}
}

// reply gives a question its answer. Only the first counts.
func (q *question) reply(yes bool) {
	select {
	case q.answers <- yes:
	default:
	}
}

// answer takes a client's response, and reports whether it is to one of the proxy's questions.
func (c *conversation) answer(response *wire.Message) bool {
	id := wire.Text(response.ID)
	if q, open := c.questions.Load(id); open {
		q.(*question).reply(response.Error == nil && approves(response.Result))
	}
	return strings.HasPrefix(id, statePrefix)
}

// await waits for the answer to a question that the client has been sent.
func (c *conversation) await(ctx context.Context, q *question) step {
	defer c.questions.Delete(q.id)
	select {
	case yes := <-q.answers:
		if yes {
			return c.confirm(q.message, q.call, q.held)
		}
	case <-ctx.Done():
	case <-time.After(questionLife):
	}
	// Clients with nobody there also decline, so the request stays open for a terminal.
	return c.refuse(q.message, q.refusal)
}

// confirm judges a call again, since a person may have denied it or its page may have changed. The yes counts only for the act that was shown.
func (c *conversation) confirm(m *wire.Message, next *call, asked held) step {
	next.event.Relay.Confirmed = asked.approval
	if verdict := c.judge(next); !verdict.Decision.Proceeds() {
		return c.refuse(m, refusal(&verdict))
	}
	return c.pass(m, next)
}

// sign returns a request state that is good only for this call, in its session.
func (p *Proxy) sign(nonce string, next *call) string {
	mac := hmac.New(sha256.New, p.key)
	mac.Write([]byte(next.key(nonce)))
	return statePrefix + nonce + "." + hex.EncodeToString(mac.Sum(nil))
}

// resume takes the retry in which a stateless client answers.
func (c *conversation) resume(m *wire.Message, next *call, state string, responses jsontext.Value) step {
	nonce, _, _ := strings.Cut(strings.TrimPrefix(state, statePrefix), ".")
	var asked resumption
	good := hmac.Equal([]byte(state), []byte(c.sign(nonce, next)))
	if good {
		asked, good = c.states.take(nonce)
	}
	switch {
	case !good:
		event := next.event
		event.Fault = "its " + stateMember + " is for another call, has been used or has lapsed"
		c.gate.Check(event)
		return c.refuse(m, "caveat: This call did not run, because "+event.Fault+". Make the call again without it.")
	case !approves(wire.Get(responses, inputName)):
		return c.refuse(m, asked.refusal)
	}
	params := wire.Object{}
	_ = wire.Members(m.Params, func(name string, value jsontext.Value) { params[name] = value })
	for name, value := range map[string]jsontext.Value{stateMember: asked.state, responsesMember: asked.responses} {
		if params[name] = value; value == nil {
			delete(params, name)
		}
	}
	return c.confirm(wire.Request(m.ID, wire.CallTool, params), next, asked.held)
}
