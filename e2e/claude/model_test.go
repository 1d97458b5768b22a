//go:build e2e

package claude

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

// A model speaks the Messages API. The test decides each turn, so it can act between two calls.
type model struct {
	// turns takes the next tool call, or nil to end the conversation.
	turns chan object
	// results gives what the model is told about each call.
	results chan result
}

type result struct {
	Type    string         `json:"type"`
	Content jsontext.Value `json:"content"`
	Failed  bool           `json:"is_error"`
}

func newModel() *model {
	return &model{turns: make(chan object, 1), results: make(chan result, 1)}
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Tools    []jsontext.Value `json:"tools"`
		Messages []struct {
			Role    string         `json:"role"`
			Content jsontext.Value `json:"content"`
		} `json:"messages"`
	}
	if r.URL.Path != "/v1/messages" || json.UnmarshalRead(r.Body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	// Side requests, such as for a title, offer no tools.
	if len(request.Tools) == 0 {
		stream(w, nil)
		return
	}
	for _, message := range slices.Backward(request.Messages) {
		if message.Role == "assistant" {
			break
		}
		// Plain text is not a list of blocks, and holds no result.
		var blocks []result
		_ = json.Unmarshal(message.Content, &blocks)
		if at := slices.IndexFunc(blocks, func(b result) bool { return b.Type == "tool_result" }); at >= 0 {
			m.results <- blocks[at]
		}
	}
	select {
	case call := <-m.turns:
		stream(w, call)
	case <-r.Context().Done():
	}
}

func stream(w http.ResponseWriter, call object) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "All done."}, "end_turn"
	id := "msg_text"
	if call != nil {
		input, _ := json.Marshal(call["input"])
		block = object{"type": "tool_use", "id": call["id"], "name": call["name"], "input": object{}}
		delta, stop, id = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use", fmt.Sprint("msg_", call["id"])
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": object{
			"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	} {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}
