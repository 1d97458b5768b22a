package claude

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// The hook events that caveat listens to.
const (
	beforeTool      = "PreToolUse"
	afterTool       = "PostToolUse"
	toolFailed      = "PostToolUseFailure"
	promptSubmitted = "UserPromptSubmit"
	configChange    = "ConfigChange"
)

// maxPayload leaves room for a result that holds an image or a PDF.
const maxPayload = 64 << 20

var errShape = errors.New("the hook's input has an unknown shape")

// A payload is what Claude Code sends a hook.
type payload struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Mode    string `json:"permission_mode"`

	ID     string         `json:"tool_use_id"`
	Tool   string         `json:"tool_name"`
	Input  jsontext.Value `json:"tool_input"`
	Server struct {
		Name string `json:"name"`
	} `json:"mcp_server"`
	Response    jsontext.Value `json:"tool_response"`
	Error       jsontext.Value `json:"error"`
	Interrupted bool           `json:"is_interrupt"`

	Prompt string `json:"prompt"`

	Source string `json:"source"`
	File   string `json:"file_path"`
}

// readPayload returns, even with an error, as much of the payload as it could read.
func readPayload(in io.Reader) (payload, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxPayload+1))
	if err != nil {
		return payload{}, fmt.Errorf("reading the hook's input: %w", err)
	}
	var p payload
	if err = json.Unmarshal(text, &p); err == nil {
		return p, nil
	}
	// The host cuts long output wherever it falls, even inside a character. That is harmless
	// afterwards, but a call is judged only on its exact text.
	p = payload{}
	if json.Unmarshal(text, &p, jsontext.AllowInvalidUTF8(true)) == nil && p.Event != "" && p.Event != beforeTool {
		return p, nil
	}
	switch {
	case len(text) > maxPayload:
		return p, fmt.Errorf("the hook's input is longer than the limit of %d MiB", maxPayload>>20)
	case len(text) == 0:
		return p, errors.New("the hook's input is empty")
	}
	// Broken JSON is a broken pipe. Sound JSON that does not fit is a host that has changed.
	if jsontext.Value(text).IsValid() {
		return p, fmt.Errorf("%w: %w", errShape, err)
	}
	return p, fmt.Errorf("the hook's input is not valid: %w", err)
}

// base returns what is common to every event of the payload's session.
func (p *payload) base() caveat.Event {
	return caveat.Event{Adapter: Name, Actor: Name, Session: p.Session, Cwd: p.Cwd, ID: p.ID}
}

// call returns the tool call that the payload announces or closes.
func (p *payload) call() (caveat.Event, error) {
	event := p.base()
	err := toolCall{name: p.Tool, input: p.Input, server: p.Server.Name}.fill(&event)
	event.Misshapen = err != nil
	return event, err
}

// result carries the call's fields too, since another hook may have rewritten it after it was judged.
func (p *payload) result() caveat.Event {
	// A call that cannot be read is still closed by its id.
	event, _ := p.call()
	event.Kind, event.Output, event.Error = action.KindResult, p.Response, p.Error
	switch {
	case p.Interrupted:
		event.Outcome = action.Partly
	case p.Event == toolFailed:
		event.Outcome = action.Failed
	}
	return event
}

func (p *payload) prompt() caveat.Event {
	event := p.base()
	event.Kind, event.Text = action.KindPrompt, p.Prompt
	return event
}
