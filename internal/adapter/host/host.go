// Package host has what all coding agents share: a description of one as data, the hook that
// serves it, and the entries in its settings. Each agent's own package only fills in a [Host].
package host

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A Host is a program that runs an agent, and calls hooks around its tools.
type Host struct {
	// Name is its name on the command line, and the actor of its events.
	Name, Title string
	// Programs are the commands that show it to be installed. The first runs its hooks.
	Programs []string
	// Tested is the version against which the end-to-end tests run, or "" if there is none.
	Tested string

	// Events are those that init wires, and Extra any others that the hook understands.
	Events, Extra []Event
	Read          Reader
	Tools         []Tool
	// MCP splits the name of a tool that is not in Tools, if it is an MCP server's.
	MCP func(call Call, place Place) (server, tool string, ok bool)
	// Hold spells the answer "deny" or "ask". Note, unless nil, spells a remark to the person.
	Hold func(decision, reason string) string
	Note func(text string) string
	// Silence is the answer that gives no opinion. An explicit allow would skip the host's own prompt.
	Silence string
	// Vet returns why a changed settings file must not load into a running session, or nil.
	Vet func(w Wiring, path string) error

	Settings Settings
	Reach    Reach
}

// Reach says, for a person, how far the hook sees into a host.
type Reach struct {
	// Asks says how a question reaches the person.
	Asks string
	// Inline is what the hook can stop, Observed what it only learns of, and Unseen what passes it by.
	Inline, Observed, Unseen string
}

// A Moment is a point at which a host calls its hooks.
type Moment int

// The moments. The zero value is an event that caveat does not know.
const (
	Before Moment = iota + 1
	After
	Failure
	Prompt
	Reconfigured
	// Idle is any event that tells of no call, prompt or result.
	Idle
)

// An Event is a host's name for a moment.
type Event struct {
	Name   string
	Moment Moment
}

// idleEvents are those that a person may have pointed at the hook. Hosts differ mostly in their case.
const idleEvents = "sessionstart sessionend stop stopfailure subagentstart subagentstop agentstop afteragent notification " +
	"permissionrequest permissiondenied precompact postcompact precompress beforemodel aftermodel beforetoolselection setup " +
	"posttoolbatch userpromptexpansion instructionsloaded cwdchanged filechanged taskcreated taskcompleted teammateidle " +
	"elicitation elicitationresult erroroccurred afterfileedit afteragentresponse afteragentthought " +
	"session.created session.idle permission.asked permission.replied"

func (h *Host) moment(name string) Moment {
	for _, events := range [...][]Event{h.Events, h.Extra} {
		if at := slices.IndexFunc(events, func(e Event) bool { return strings.EqualFold(e.Name, name) }); at >= 0 {
			return events[at].Moment
		}
	}
	if word.Listed(idleEvents, strings.ToLower(name)) {
		return Idle
	}
	return 0
}

// A Report is what one payload says, in the terms that all hosts share.
type Report struct {
	// Guest is set if the payload is that of another host, which has loaded this one's settings.
	Guest *Host

	Event, Session, Cwd string
	// ID is the host's id for the call. Without one, a result finds its call by what the call said.
	ID string
	// Occasion is the same for each entry that the host asks in turn about one attempt at a call.
	Occasion string
	// Pass names a second report of a call that the host has already announced in other words.
	Pass string
	Call Call
	// Asks says that the host will put a question to a person, or else refuse. Attended says that one is there.
	Asks, Attended bool

	Output, Error jsontext.Value
	Outcome       action.Outcome

	Prompt string
	// Delegated says that the payload comes from a subagent, whose prompt a model wrote.
	Delegated bool

	// File is the settings file that has changed.
	File string
}

// A Reader decodes a payload. Even with an error it returns as much as it could read.
type Reader func(text []byte, options ...json.Options) (Report, error)

// Payload makes a reader out of a type that describes a host's payload.
func Payload[P any](report func(*P) Report) Reader {
	return func(text []byte, options ...json.Options) (Report, error) {
		var p P
		err := json.Unmarshal(text, &p, options...)
		return report(&p), err
	}
}

// Quote spells text as a JSON string.
func Quote(text string) string {
	// Bytes that are not UTF-8 are the only error, and are replaced.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// Unquote returns a string's text, and "" for any other value. Bytes that are not UTF-8 become U+FFFD, as in the hosts.
func Unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

// Unwrap returns the object that a string holds, where a host encodes arguments twice, or else the value itself.
func Unwrap(value jsontext.Value) jsontext.Value {
	if value.Kind() == '"' {
		if inner := jsontext.Value(Unquote(value)); inner.Kind() == '{' {
			return inner
		}
	}
	return value
}

// Exited reports whether a shell's output ends with a status other than 0, where a host gives that only
// as text. The label before the status is spelt as in JSON.
func Exited(output jsontext.Value, label string) bool {
	const footer = 100 // more than any host adds after the command's own output
	end := string(output[max(0, len(output)-footer):])
	at := strings.LastIndex(end, label)
	return at >= 0 && !strings.HasPrefix(end[at+len(label):], "0")
}

// Permission is the answer that Claude Code defined and Codex adopted.
func Permission(decision, reason string) string {
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"` + decision +
		`","permissionDecisionReason":` + Quote(reason) + "}}\n"
}

// Decision is the plain answer of Gemini CLI and of the plugin for OpenCode.
func Decision(decision, reason string) string {
	return `{"decision":"` + decision + `","reason":` + Quote(reason) + "}\n"
}

// SystemMessage is the remark that Claude Code, Codex and Gemini CLI show the person.
func SystemMessage(text string) string { return `{"systemMessage":` + Quote(text) + "}\n" }
