package mcp

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// taskLife is how long a task's result is waited for.
const taskLife = 24 * time.Hour

// fromServer learns from what the server sent, and returns what the client gets: raw itself, an error
// in its place, or nil. The gate has a result before the client does, and so before the next call.
func (c *conversation) fromServer(raw []byte, unread error) []byte {
	for _, each := range wire.Split(raw) {
		m, err := wire.Parse(each)
		if err = cmp.Or(unread, err); err != nil {
			return c.unreadable(m, err)
		}
		if m.Method == "" {
			c.receive(m)
		}
	}
	return raw
}

// unreadable keeps from the client what it might read otherwise than the proxy.
func (c *conversation) unreadable(m *wire.Message, cause error) []byte {
	// The text is left out because servers log secrets.
	c.tell("%d bytes from the MCP server were dropped, because %v", len(m.Raw), cause)
	if m.Method != "" {
		return nil
	}
	return c.fail(wire.Key(m.ID), fmt.Errorf("the MCP server's answer was dropped, because %w", cause))
}

func (c *conversation) receive(response *wire.Message) {
	key, r := c.answered(response.ID)
	// Clients match ids loosely, so a list counts under an id that nothing awaits. Its request stays open until it is pinned.
	if r == nil || r.method == wire.ListTools {
		if err := c.pins.see(wire.Elements(wire.Get(response.Result, "tools")), c.tell); err != nil {
			c.tell("the server's tools were not pinned: %v", err)
		}
	}
	switch {
	case r == nil, c.finish(key) == nil:
	case r.call != nil:
		c.conclude(r.call, response)
	case r.task != "":
		c.followTask(r, response)
	}
}

// answered returns the request that a response is for. One that waits for a person has not reached the server.
func (c *conversation) answered(id jsontext.Value) (key string, r *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range [...]string{wire.Key(id), wire.Key(bytes.Trim(id, `"`))} {
		if r := c.pending[key]; r != nil && (r.method != wire.CallTool || r.call != nil) {
			return key, r
		}
	}
	return "", nil
}

// conclude closes a call with its response, unless that only puts the result off.
func (c *conversation) conclude(begun *call, response *wire.Message) {
	var kind, state, task string
	failure := response.Error
	_ = wire.Members(response.Result, func(name string, value jsontext.Value) {
		switch name {
		case "resultType":
			kind = wire.Text(value)
		case stateMember:
			state = wire.Text(value)
		case "task":
			task = wire.Text(wire.Get(value, "taskId"))
		case "taskId":
			task = wire.Text(value)
		case "isError":
			if value.Kind() == 't' {
				failure = value
			}
		}
	})
	switch {
	case kind == "input_required":
		c.paused.put(begun.key(state), begun, questionLife)
	case task != "" && (kind == "task" || kind == "" && wire.Get(response.Result, "content") == nil):
		c.paused.put(taskKey(task), begun, taskLife)
	default:
		c.close(begun, response.Result, failure, "")
	}
}

func taskKey(id string) string { return "task " + id }

// followTask closes a task's call, if the response says how it ended.
func (c *conversation) followTask(r *request, response *wire.Message) {
	final, outcome := response, action.Outcome("")
	if r.method != "tasks/result" {
		// The stateless revision has the result within the task's status.
		final = &wire.Message{Result: wire.Get(response.Result, "result"), Error: wire.Get(response.Result, "error")}
		switch status := wire.Text(wire.Get(response.Result, "status")); {
		case status == "cancelled":
			outcome = action.Partly
		case final.Result == nil && final.Error == nil:
			return
		}
	}
	if begun, found := c.paused.take(taskKey(r.task)); found && outcome != "" {
		c.close(begun, nil, nil, outcome)
	} else if found {
		c.conclude(begun, final)
	}
}
