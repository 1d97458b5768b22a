package claude

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/adapter/host"
)

// TranscriptCalls returns the tool calls in a transcript record of type "assistant", as the hook
// would have seen them. With an error it still returns those that it could read.
func TranscriptCalls(line []byte) ([]caveat.Event, error) {
	var record struct {
		Session string `json:"sessionId"`
		Cwd     string `json:"cwd"`
		Message struct {
			Content jsontext.Value `json:"content"`
		} `json:"message"`
	}
	var blocks []struct {
		Type  string         `json:"type"`
		ID    string         `json:"id"`
		Name  string         `json:"name"`
		Input jsontext.Value `json:"input"`
	}
	err := json.Unmarshal(line, &record, jsontext.AllowInvalidUTF8(true))
	if err != nil || record.Message.Content.Kind() == '"' {
		return nil, err
	}
	err = json.Unmarshal(record.Message.Content, &blocks, jsontext.AllowInvalidUTF8(true))
	var events []caveat.Event
	for _, block := range blocks {
		if block.Type != "tool_use" {
			continue
		}
		event := caveat.Event{Adapter: Name, Actor: Name, Session: record.Session, Cwd: record.Cwd, ID: block.ID}
		if fault := Host().Fill(&event, host.Call{Name: block.Name, Input: block.Input}, ""); fault == nil {
			events = append(events, event)
		} else {
			err = errors.Join(err, fault)
		}
	}
	return events, err
}
