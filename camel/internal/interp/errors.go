package interp

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/camel/internal/syntax"
	"github.com/caveat-gate/caveat/camel/label"
)

// Exception types that the host raises or looks for.
const (
	NotEnoughInformation = "NotEnoughInformationError"
	// LimitError is the type of an Error for a passed limit. No plan can catch it.
	LimitError = "LimitError"
)

// Error is a Python exception, or a fault found by Check. A tool that raises one
// sets Type, Message and Label; the rest is filled in.
type Error struct {
	Type    string
	Message string
	Label   label.Label // of Message; show it to a planner only if trusted

	Line, Column int    // from 1; Column counts characters
	Excerpt      string // the plan's line, and carets under it

	cause label.Label // of all that decided that it is raised
}

// Error is the whole report, for a person.
func (e *Error) Error() string { return e.report(e.Message) }

// Redacted is the report for a planner, without a message that is not trusted.
func (e *Error) Redacted() string {
	if e.Label.Trusted() {
		return e.Error()
	}
	return e.report("(the message is withheld, because it may hold untrusted data)")
}

func (e *Error) report(message string) string {
	text := e.Type
	if message != "" {
		text += ": " + message
	}
	if e.Line == 0 {
		return text
	}
	return fmt.Sprintf("line %d: %s\n%s", e.Line, text, e.Excerpt)
}

// fatal carries an error that ends the run past every except clause.
type fatal struct{ err error }

// rescue turns the package's own panics back into an error.
func rescue(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	case fatal:
		*err = r.err
	default:
		panic(r)
	}
}

// site is a stretch of a plan.
type site struct {
	source string
	syntax.Span
	unpacked bool // a call whose result a loop runs over, unpacking each item
}

func (s *site) line() int { return strings.Count(s.source[:s.Start], "\n") + 1 }

// locate gives an error this position.
func (s *site) locate(e *Error) *Error {
	const margin = 100 // characters shown either side, as a line may be a megabyte
	start := strings.LastIndexByte(s.source[:s.Start], '\n') + 1
	rest, _, _ := strings.Cut(s.source[s.Start:], "\n")
	before, after := []rune(s.source[start:s.Start]), []rune(rest)
	e.Line, e.Column = s.line(), len(before)+1
	before, after = before[max(0, len(before)-margin):], after[:min(len(after), margin)]
	width := utf8.RuneCountInString(rest[:min(len(rest), s.End-s.Start)])
	shown := strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, string(before)+string(after))
	e.Excerpt = "    " + shown + "\n    " + strings.Repeat(" ", len(before)) + strings.Repeat("^", max(1, min(width, margin)))
	return e
}

func (m *machine) raise(e *Error) {
	e.cause = m.join(m.join(e.Label, m.read), m.pc)
	m.raisedAt = m.at
	panic(e)
}

// fail raises an error whose message may quote the operands.
func (m *machine) fail(kind, format string, a ...any) {
	m.raise(&Error{Type: kind, Message: fmt.Sprintf(format, a...), Label: m.read})
}

// misuse raises an error whose message names only types and the plan's own
// words, so that a planner may read it.
func (m *machine) misuse(kind, format string, a ...any) {
	m.raise(&Error{Type: kind, Message: fmt.Sprintf(format, a...)})
}

// must raises err, if there is one, as a ValueError.
func (m *machine) must(err error) {
	if err != nil {
		m.fail("ValueError", "%v", err)
	}
}

// exception is an Error as a value.
type exception struct {
	kind, message string
}

// args holds the message, if there is one, whatever the exception was made from.
func (e *exception) args() Value {
	out := &list{tuple: true}
	if e.message != "" {
		out.items = []Value{Str(e.message)}
	}
	return Value{ref: out}
}

// exceptionParent returns the class that an exception class derives from, and
// whether plans know the class by name.
func exceptionParent(kind string) (string, bool) {
	switch kind {
	case "BaseException":
		return "", true
	case "Exception":
		return "BaseException", true
	case "KeyError", "IndexError":
		return "LookupError", true
	case "ZeroDivisionError", "OverflowError":
		return "ArithmeticError", true
	case "ValidationError":
		return "ValueError", true
	case "ValueError", "TypeError", "LookupError", "ArithmeticError", "AttributeError", "NameError", "RuntimeError",
		"AssertionError", "StopIteration", "NotImplementedError", "FileNotFoundError", "PermissionError", NotEnoughInformation:
		return "Exception", true
	}
	return "Exception", false
}

func derives(kind, ancestor string) bool {
	for ; kind != ""; kind, _ = exceptionParent(kind) {
		if kind == ancestor {
			return true
		}
	}
	return false
}
