// Package recording writes down all that a run is told by its models, tools and person, and
// runs it again from that alone. Labels, policy and the threat state are worked out afresh.
//
// A recording is JSON Lines, one [Entry] on each. It holds everything that the run read.
package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/model"
)

// Those who are asked, besides tools. No tool can have these names.
const (
	Planner     = "the planner"
	Quarantined = "the quarantined model"
	Person      = "the person"
)

// An Entry is a tool's definition, or one request with its reply.
type Entry struct {
	Tool *camel.Tool `json:"tool,omitzero"`

	// To is a tool's name, [Planner], [Quarantined] or [Person].
	To string `json:"to,omitzero"`
	// Request is a tool's arguments, a model's latest message, or the call that a person was asked about.
	Request jsontext.Value `json:"request,omitzero"`
	Reply   jsontext.Value `json:"reply,omitzero"`
	Error   string         `json:"error,omitzero"`
	// Halts says that the error ended the run.
	Halts bool `json:"halts,omitzero"`
}

// An exchange gets the reply to one request.
type exchange func(to string, request jsontext.Value, live func() (jsontext.Value, error)) (jsontext.Value, error)

// through routes everything that a run asks through an exchange.
func through(options camel.Options, ask exchange) camel.Options {
	route := func(to string, live model.Model) model.Model {
		if live == nil {
			return nil
		}
		return model.Func(func(ctx context.Context, request model.Request) (string, error) {
			return typed(ask, to, request.Messages[len(request.Messages)-1].Content, func() (string, error) { return live.Complete(ctx, request) })
		})
	}
	if options.Quarantined == nil {
		options.Quarantined = options.Planner
	}
	options.Planner, options.Quarantined = route(Planner, options.Planner), route(Quarantined, options.Quarantined)
	options.Tools = slices.Clone(options.Tools)
	for i, tool := range options.Tools {
		options.Tools[i].Call = func(ctx context.Context, arguments jsontext.Value) (jsontext.Value, error) {
			return ask(tool.Name, arguments, func() (jsontext.Value, error) { return tool.Call(ctx, arguments) })
		}
	}
	if person := options.Ask; person != nil {
		options.Ask = func(ctx context.Context, q camel.Question) (bool, error) {
			return typed(ask, Person, q.Call(), func() (bool, error) { return person(ctx, q) })
		}
	}
	return options
}

func typed[T any](ask exchange, to, request string, live func() (T, error)) (reply T, err error) {
	encoded, err := ask(to, encode(request), func() (jsontext.Value, error) {
		reply, err := live()
		return encode(reply), err
	})
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(encoded, &reply)
}

// encode is for text and booleans, which always encode.
func encode(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return encoded
}

// Record returns options whose run is written to out as it happens. If a write fails, the run ends.
func Record(out io.Writer, options camel.Options) (camel.Options, error) {
	encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true))
	for i := range options.Tools {
		if err := json.MarshalEncode(encoder, Entry{Tool: &options.Tools[i]}); err != nil {
			return options, fmt.Errorf("writing the recording: %w", err)
		}
	}
	return through(options, func(to string, request jsontext.Value, live func() (jsontext.Value, error)) (jsontext.Value, error) {
		reply, err := live()
		entry := Entry{To: to, Request: request, Reply: reply}
		if err != nil {
			entry.Reply, entry.Error, entry.Halts = nil, cmp.Or(err.Error(), "it failed"), errors.Is(err, camel.ErrHalt)
		}
		if err := json.MarshalEncode(encoder, entry); err != nil {
			return nil, fmt.Errorf("%w: writing the recording: %w", camel.ErrHalt, err)
		}
		return reply, err
	}), nil
}

// A Recording is a run's entries, in order.
type Recording []Entry

// Read reads what [Record] wrote.
func Read(in io.Reader) (entries Recording, err error) {
	for decoder := jsontext.NewDecoder(in); ; {
		var entry Entry
		err := json.UnmarshalDecode(decoder, &entry, json.RejectUnknownMembers(true))
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, fmt.Errorf("entry %d is not part of a recording: %w", len(entries)+1, err)
		}
		entries = append(entries, entry)
	}
}

// Prompt returns what the user asked the planner for, or "".
func (r Recording) Prompt() (prompt string) {
	if at := slices.IndexFunc(r, func(e Entry) bool { return e.To == Planner }); at >= 0 {
		_ = json.Unmarshal(r[at].Request, &prompt)
	}
	return prompt
}

// Replay returns options in which the recording stands for the tools, the models and the person.
// The planner's replies come in order. Any other request gets the reply that it got then, and ends the
// run if it was not made then. A question that was not asked is answered no. Nothing really runs, so there is no Gate.
func (r Recording) Replay(options camel.Options) camel.Options {
	options.Tools, options.Gate, options.Storage = nil, nil, nil
	options.Planner, options.Quarantined = model.Script(), nil
	options.Ask = func(context.Context, camel.Question) (bool, error) { return false, nil }
	waiting := map[string][]Entry{}
	for _, entry := range r {
		if entry.Tool != nil {
			options.Tools = append(options.Tools, *entry.Tool)
		} else {
			at := key(entry.To, entry.Request)
			waiting[at] = append(waiting[at], entry)
		}
	}
	return through(options, func(to string, request jsontext.Value, _ func() (jsontext.Value, error)) (jsontext.Value, error) {
		at := key(to, request)
		switch {
		case len(waiting[at]) == 0 && to == Person:
			return encode(false), nil
		case len(waiting[at]) == 0:
			return nil, fmt.Errorf("%w: the recording has no such request to %s, so this run has left the recorded one", camel.ErrHalt, to)
		}
		entry := waiting[at][0]
		waiting[at] = waiting[at][1:]
		switch {
		case entry.Error == "":
			return entry.Reply, nil
		case entry.Error == model.ErrRefused.Error():
			return nil, model.ErrRefused
		case entry.Halts:
			return nil, fmt.Errorf("%w%s", camel.ErrHalt, strings.TrimPrefix(entry.Error, camel.ErrHalt.Error()))
		}
		return nil, errors.New(entry.Error)
	})
}

func key(to string, request jsontext.Value) string {
	if to == Planner {
		return to
	}
	request = request.Clone()
	_ = request.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true))
	return to + " " + string(request)
}
