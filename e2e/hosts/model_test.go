//go:build e2e

package hosts

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

// A call is the model's use of a tool. Its input is an object, or the text of a patch.
type call struct {
	namespace, name string
	input           any
}

// A model speaks the Responses, Chat Completions and Gemini APIs. The test decides each turn, so it can act between two calls.
type model struct {
	// turns takes the next call, or nil to end a conversation.
	turns chan *call
	// told gives the latest message of each request.
	told chan string
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Tools    []jsontext.Value `json:"tools"`
		Messages []jsontext.Value `json:"messages"`
		Input    []jsontext.Value `json:"input"`
		Contents []jsontext.Value `json:"contents"`
	}
	if r.URL.Path == "/page" {
		fmt.Fprint(w, "the page's text")
		return
	}
	if json.UnmarshalRead(r.Body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	var next *call
	// Side requests, such as for a title, offer no tools.
	if history := append(append(request.Messages, request.Input...), request.Contents...); len(request.Tools) > 0 {
		m.told <- string(history[len(history)-1])
		select {
		case next = <-m.turns:
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	switch {
	case strings.HasSuffix(r.URL.Path, "/responses"):
		responses(w, next)
	case strings.HasSuffix(r.URL.Path, "/completions"):
		completions(w, next)
	default:
		generated(w, next)
	}
}

const goodbye = "All done."

func send(w http.ResponseWriter, events ...object) {
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func responses(w http.ResponseWriter, c *call) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": goodbye}}}
	if c != nil {
		item = object{"type": "function_call", "call_id": rand.Text(), "name": c.name, "arguments": encode(c.input)}
		if patch, ok := c.input.(string); ok {
			item = object{"type": "custom_tool_call", "call_id": rand.Text(), "name": c.name, "input": patch}
		} else if c.namespace != "" {
			item["namespace"] = c.namespace
		}
	}
	response := object{"id": rand.Text()}
	send(w,
		object{"type": "response.created", "response": response},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": response},
	)
}

func completions(w http.ResponseWriter, c *call) {
	delta, finish := object{"role": "assistant", "content": goodbye}, "stop"
	if c != nil {
		arguments, isText := c.input.(string)
		if !isText {
			arguments = encode(c.input)
		}
		function := object{"name": c.name, "arguments": arguments}
		delta, finish = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": rand.Text(), "type": "function", "function": function}}}, "tool_calls"
	}
	send(w,
		object{"id": "c", "choices": []object{{"index": 0, "delta": delta}}},
		object{"id": "c", "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
	)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func generated(w http.ResponseWriter, c *call) {
	part := object{"text": goodbye}
	if c != nil {
		part = object{"functionCall": object{"name": c.name, "args": c.input}}
	}
	send(w, object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}})
}
