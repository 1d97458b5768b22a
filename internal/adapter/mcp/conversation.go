package mcp

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/playwright"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// A conversation is the messages that share one set of ids: a stdio connection, an HTTP session, or a request outside any.
type conversation struct {
	*Proxy
	// private says that only the process which started the proxy takes part.
	private bool
	browser *playwright.Browser

	mu sync.Mutex
	// elicits says that the client declared, in a handshake, that it can show a form.
	elicits bool
	// pending has each request of the client that has had no response, by its id's key.
	pending map[string]*request
}

// A request is one that the client awaits the answer to.
type request struct {
	id     jsontext.Value
	method string
	// call is set once a tools/call has been let through, and question while it waits for a person.
	call     *call
	question *question
	sent     time.Time
	// task is the one that the request is about, if any.
	task string
}

// A step is what a transport must do about a message from the client. The zero step is nothing.
type step struct {
	// forward goes to the server, and reply to the client.
	forward *wire.Message
	reply   []byte
	// malformed says that the reply refuses the message for its form.
	malformed bool
	// question says that the reply is a question, whose answer [conversation.await] turns into the next step.
	question *question
}

func (p *Proxy) converse(private bool, browser *playwright.Browser) *conversation {
	return &conversation{Proxy: p, private: private, browser: browser, pending: map[string]*request{}}
}

// fromClient vets what the client sent. unread says why that is only a part of it.
func (c *conversation) fromClient(raw []byte, unread error, session string) step {
	if unread == nil && wire.Elements(raw) != nil {
		return c.fromBatch(raw, session)
	}
	m, err := vet(raw)
	if err = cmp.Or(unread, err); err != nil {
		return step{reply: c.reject(err, session, m)[0], malformed: true}
	}
	switch {
	case m.Method == "" && c.answer(m):
		return step{}
	case !c.note(m):
		// An answer under that id would be taken for the first request's.
		return step{reply: c.reject(errors.New("its id is that of a request which is still open"), session)[0], malformed: true}
	case m.Method == wire.CallTool:
		c.awaitLists()
		return c.admit(m, session)
	}
	return step{forward: m}
}

// vet refuses whatever a server might read as a call, and the proxy as something else.
func vet(raw []byte) (*wire.Message, error) {
	m, err := wire.Parse(raw)
	switch {
	case err != nil:
		return m, err
	case m.Method == wire.CallTool:
		return m, vetCall(m)
	case !utf8.Valid(raw):
		return m, errors.New("it is not UTF-8")
	case strings.TrimSpace(wire.Fold(m.Method)) == wire.CallTool:
		return m, errors.New("its method is a misspelling of " + wire.CallTool)
	}
	return m, nil
}

// fromBatch relays a batch unless it holds a call. One that was held could not be answered with the rest.
func (c *conversation) fromBatch(raw []byte, session string) step {
	var messages []*wire.Message
	var fault error
	for _, each := range wire.Split(raw) {
		m, err := vet(each)
		if m.Method == wire.CallTool {
			err = errors.New("a " + wire.CallTool + " must be sent by itself, and not in a batch")
		}
		messages, fault = append(messages, m), cmp.Or(fault, err)
	}
	if fault != nil {
		return step{reply: wire.Encode(c.reject(fault, session, messages...)), malformed: true}
	}
	for _, m := range messages {
		if m.Method != "" || !c.answer(m) {
			c.note(m)
		}
	}
	return step{forward: &wire.Message{Raw: raw}}
}

// reject refuses messages, on record. It returns an error for each request among them, and at least one.
func (c *conversation) reject(cause error, session string, messages ...*wire.Message) (replies []jsontext.Value) {
	event := c.origin(session)
	event.Fault, event.Misshapen = "an MCP message was refused, because "+cause.Error(), true
	c.gate.Check(event)

	code, text := wire.CodeInvalid, "caveat refused this message, because "+cause.Error()
	if errors.Is(cause, wire.ErrSyntax) {
		code = wire.CodeParse
	}
	for _, m := range messages {
		// A response's id is one of the server's.
		if m.ID != nil && (m.Method != "" || m.Result == nil && m.Error == nil) {
			replies = append(replies, wire.Failure(m.ID, code, text))
		}
	}
	if len(replies) == 0 {
		replies = append(replies, wire.Failure(nil, code, text))
	}
	return replies
}

// note learns from a client's message. It reports false for a request whose id is in use.
func (c *conversation) note(m *wire.Message) bool {
	switch m.Method {
	case "":
		c.browser.NoteRoots(m.Result)
	case wire.Cancelled:
		c.abandon(wire.Key(wire.Get(m.Params, "requestId")))
	}
	if !m.IsRequest() {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[wire.Key(m.ID)] != nil {
		return false
	}
	r := &request{id: m.ID.Clone(), method: m.Method, sent: time.Now()}
	if m.Method == wire.Initialize {
		c.elicits = showsForms(wire.Get(m.Params, "capabilities"))
	} else if strings.HasPrefix(m.Method, "tasks/") {
		r.task = wire.Text(wire.Get(m.Params, "taskId"))
	}
	c.pending[wire.Key(m.ID)] = r
	return true
}

// listWait bounds how long a server that is slow to list its tools can delay calls.
const listWait = 5 * time.Second

// awaitLists keeps a call from overtaking a list that may show its tool to have changed.
func (c *conversation) awaitLists() {
	for len(c.open(func(r *request) bool { return r.method == wire.ListTools && time.Since(r.sent) < listWait })) > 0 {
		time.Sleep(time.Millisecond)
	}
}

// finish returns a pending request, which is then no longer so, or nil.
func (c *conversation) finish(key string) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.pending[key]
	delete(c.pending, key)
	return r
}

// abandon ends a request whose answer the client no longer wants.
func (c *conversation) abandon(key string) {
	switch r := c.finish(key); {
	case r == nil:
	case r.call != nil:
		c.close(r.call, nil, nil, action.Partly)
	case r.question != nil:
		r.question.reply(false)
	}
}

// fail ends a request that the server will not answer, and returns what to tell the client, or nil if it has ended already.
func (c *conversation) fail(key string, cause error) []byte {
	r := c.finish(key)
	if r == nil {
		return nil
	}
	if r.question != nil {
		r.question.reply(false)
	}
	if r.call != nil {
		c.close(r.call, nil, wire.Encode(cause.Error()), action.Failed)
	}
	return wire.Failure(r.id, wire.CodeInternal, "caveat: "+cause.Error())
}

// open returns the keys of the pending requests that pass a test.
func (c *conversation) open(test func(*request) bool) (keys []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, r := range c.pending {
		if test(r) {
			keys = append(keys, key)
		}
	}
	return keys
}

func anyRequest(*request) bool { return true }

// requestKeys returns the keys of the requests in a message or a batch.
func requestKeys(m *wire.Message) (keys []string) {
	if m.IsRequest() {
		return []string{wire.Key(m.ID)}
	}
	for _, each := range wire.Elements(m.Raw) {
		if m, _ := wire.Parse(each); m.IsRequest() {
			keys = append(keys, wire.Key(m.ID))
		}
	}
	return keys
}
