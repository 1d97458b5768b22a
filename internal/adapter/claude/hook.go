package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/watchdog"
)

// Deadline bounds each of a hook's three steps: reading, judging and recording a fault.
// Together they stay well below the host's time-out.
const Deadline = 4 * time.Second

// Refused is the exit status that Claude Code honours as a refusal, whatever else went wrong.
const Refused = 2

// A Gate is the part of [caveat.Gate] that a hook uses.
type Gate interface {
	Check(caveat.Event) caveat.Verdict
}

// A Hook answers one call from Claude Code.
type Hook struct {
	Open   func() (Gate, error)
	Wiring Wiring
	// Event is the event that the entry was written for. It outweighs the payload's word,
	// so that a call under another host's name for the event is still judged.
	Event string
	// Attended is the value of CLAUDE_CODE_SESSION_ATTENDED. A repository can set it, so it chooses
	// only between a question and a refusal, and the host refuses a question that nobody sees.
	Attended string
	Deadline time.Duration
}

// Serve reads a payload, answers it and returns the exit status.
func (h *Hook) Serve(in io.Reader, out, diagnostics io.Writer) int {
	p, err := watchdog.Within(h.Deadline, "waiting for the hook's input to end", func() (payload, error) { return readPayload(in) })
	p.Event = cmp.Or(h.Event, p.Event)
	var answer string
	if err == nil {
		answer, err = watchdog.Within(h.Deadline, "judging", func() (string, error) { return h.answer(&p) })
	}
	if err == nil && answer != "" {
		_, err = io.WriteString(out, answer)
	}
	if err == nil {
		return 0
	}
	cause := action.Printable(err.Error())
	// Refusing these would undo nothing, or throw away what the person typed.
	if p.Event == afterTool || p.Event == toolFailed || p.Event == promptSubmitted {
		fmt.Fprintf(diagnostics, "caveat did not record this %s: %s\n", p.Event, cause)
		return 0
	}
	if h.recordRefusal(&p, err) {
		return 0
	}
	fmt.Fprintf(diagnostics, "caveat refused this because it could not judge it: %s. Try once more; if that fails too, tell the user.\n", cause)
	return Refused
}

// answer returns what to print. An act that may proceed gets nothing, since an explicit allow
// would skip the host's own prompt.
func (h *Hook) answer(p *payload) (string, error) {
	switch p.Event {
	case beforeTool:
		return h.beforeTool(p)
	case afterTool, toolFailed:
		return "", h.feed(p.result())
	case promptSubmitted:
		return "", h.feed(p.prompt())
	case configChange:
		return h.configChange(p), nil
	case "":
		return "", fmt.Errorf("%w: it names no event", errShape)
	}
	return "", nil
}

func (h *Hook) beforeTool(p *payload) (string, error) {
	event, err := p.call()
	if err != nil {
		return "", fmt.Errorf("%w: %w", errShape, err)
	}
	// In dontAsk mode the host refuses whatever it would have asked about.
	event.HostAsks = h.Attended != "0" && p.Mode != "dontAsk"
	switch verdict, err := h.check(event); {
	case err != nil:
		return "", err
	case verdict.Notice() != "":
		return `{"systemMessage":` + quote(action.Printable(verdict.Notice())) + "}\n", nil
	case verdict.Decision.Proceeds():
		return "", nil
	case verdict.Decision != action.Ask || !event.HostAsks || verdict.Approvers > 1:
		return permission("deny", refusal(&verdict)), nil
	case h.Attended == "1":
		return permission("ask", "caveat: "+verdict.Reason), nil
	default:
		// Either a person or the model may be the one to read this.
		return permission("ask", refusal(&verdict)), nil
	}
}

// refusal tells the model why the act did not run and what to do instead, with any approval id.
func refusal(v *caveat.Verdict) string {
	return strings.TrimSpace("caveat: " + v.Reason + " " + v.Advice)
}

func (h *Hook) check(event caveat.Event) (caveat.Verdict, error) {
	gate, err := h.Open()
	if err != nil {
		return caveat.Verdict{}, err
	}
	event.Program = Name
	return gate.Check(event), nil
}

func (h *Hook) feed(event caveat.Event) error {
	verdict, err := h.check(event)
	return cmp.Or(err, verdict.Err)
}

// recordRefusal leaves a receipt if it can. The refusal stands either way, unless the gate says that it only observes.
func (h *Hook) recordRefusal(p *payload, cause error) (observed bool) {
	event := p.base()
	event.Fault, event.Misshapen = cause.Error(), errors.Is(cause, errShape)
	verdict, err := watchdog.Within(h.Deadline, "recording", func() (caveat.Verdict, error) { return h.check(event) })
	return err == nil && verdict.Would != ""
}

// configChange keeps a session's old settings if the new ones would turn the gate off.
func (h *Hook) configChange(p *payload) string {
	// A skill is no settings file, and the host lets no hook block an administrator's change.
	if p.File == "" || p.Source == "skills" || p.Source == "policy_settings" {
		return ""
	}
	cause := h.Wiring.vet(p.File)
	if cause == nil || h.recordRefusal(p, cause) {
		return ""
	}
	reason := "caveat: " + action.Printable(cause.Error()) + ". This session keeps its old settings; the file stays changed."
	return `{"decision":"block","reason":` + quote(reason) + "}\n"
}

func permission(decision, reason string) string {
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"` + decision +
		`","permissionDecisionReason":` + quote(reason) + "}}\n"
}

func quote(text string) string {
	// Bytes that are not UTF-8 are the only error, and are replaced.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}
