package caveat

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/receipt"
)

// given digests a call as the runtime gave it, so that its result can show that it was rewritten.
// A fresh fingerprint could not, since the act has changed the disk by then. The cwd is left out
// because the call may have moved it. It is empty for a result that does not repeat its call.
func (g *Gate) given(event *Event) string {
	content, arguments := event.Content, sorted(event.Arguments)
	if event.Gist != "" {
		content, arguments = event.Gist, ""
	}
	if event.Command == "" && event.Path == "" && event.URL == "" && content == "" && arguments == "" && len(event.Params) == 0 {
		return ""
	}
	var text strings.Builder
	for _, field := range [...]string{
		event.Command, event.Operation, event.Path, content, event.Server, event.Tool, arguments,
		event.Method, event.URL, event.Body, event.Action, event.Label, sorted(event.Params),
	} {
		text.WriteString(strconv.Itoa(len(field)))
		text.WriteByte(':')
		text.WriteString(field)
	}
	return g.digest(text.String())
}

// sorted spells JSON one way, and keeps the digits of its numbers.
func sorted(value jsontext.Value) string {
	if len(value) == 0 {
		return ""
	}
	value = value.Clone()
	// What is not valid stays as it was given.
	_ = value.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true))
	return string(value)
}

// Reproduces reports whether an event has the effect of a recorded call, and falls to the same rule.
func (g *Gate) Reproduces(event Event, call *receipt.Body) bool {
	v := g.Explain(event)
	return v.EffectKey == call.EffectKey && v.Rule == call.Rule
}
