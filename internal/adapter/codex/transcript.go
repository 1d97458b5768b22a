package codex

import (
	"cmp"
	"net/url"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
)

// TranscriptDirs returns where Codex keeps the user's transcripts.
func TranscriptDirs(home string) []string {
	dir := Host().ConfigDir(home)
	return []string{filepath.Join(dir, "sessions"), filepath.Join(dir, "archived_sessions")}
}

// A Transcript reads one rollout, record by record. The zero value is ready.
type Transcript struct {
	session, cwd string
	// requested holds the ids of the model's own calls, which are reported again when they end.
	requested map[string]bool
}

// A record is the part of a rollout's line that tells of calls.
type record struct {
	Type    string `json:"type"`
	Payload struct {
		toolCall
		ID   string         `json:"id"`
		Cwd  string         `json:"cwd"`
		Item jsontext.Value `json:"item"`
	} `json:"payload"`
}

// Calls returns the events in a record. A patch gives one for each file.
func (t *Transcript) Calls(line []byte) ([]caveat.Event, error) {
	var r record
	if err := json.Unmarshal(line, &r, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	switch payload := r.Payload; {
	case r.Type == "session_meta":
		t.session, t.cwd = payload.ID, payload.Cwd
	case r.Type == "turn_context":
		t.cwd = cmp.Or(payload.Cwd, t.cwd)
	case r.Type == "response_item" && payload.CallID != "":
		if t.requested == nil {
			t.requested = map[string]bool{}
		}
		t.requested[payload.CallID] = true
		return payload.events(t.base(payload.CallID))
	case r.Type == "event_msg" && payload.Type == "item_completed":
		return t.completed(payload.Item)
	}
	return nil, nil
}

func (t *Transcript) base(id string) caveat.Event {
	return caveat.Event{Adapter: Name, Actor: Name, Session: t.session, Cwd: t.cwd, ID: id}
}

// completed reads a call that the model made from inside its JavaScript tool. Such a call shows
// only once it has ended.
func (t *Transcript) completed(text jsontext.Value) ([]caveat.Event, error) {
	var item struct {
		Type      string         `json:"type"`
		ID        string         `json:"id"`
		Command   []string       `json:"command"`
		Cwd       string         `json:"cwd"`
		Server    string         `json:"server"`
		Tool      string         `json:"tool"`
		Arguments jsontext.Value `json:"arguments"`
		Changes   changes        `json:"changes"`
	}
	if err := json.Unmarshal(text, &item, jsontext.AllowInvalidUTF8(true)); err != nil || t.requested[item.ID] {
		return nil, err
	}
	base := t.base(item.ID)
	switch item.Type {
	case "CommandExecution":
		if dir, err := url.Parse(item.Cwd); err == nil && dir.Scheme == "file" {
			item.Cwd = dir.Path
		}
		return []caveat.Event{program(within(base, item.Cwd), item.Command...)}, nil
	case "FileChange":
		return item.Changes.events(base), nil
	case "McpToolCall":
		return []caveat.Event{mcp(base, item.Server, item.Tool, item.Arguments)}, nil
	}
	return nil, nil
}
