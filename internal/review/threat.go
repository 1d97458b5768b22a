package review

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/threat"
)

// Threat prints the threat report of a session or, for "", of the one that was last active.
func (d Desk) Threat(session string, scale threat.Scale, asJSON bool) error {
	report, err := d.Ledger.Threat(action.Exact(session), scale)
	if err != nil {
		return err
	}
	if asJSON {
		text, err := json.Marshal(report)
		if err != nil {
			return err
		}
		return d.say("%s", text)
	}
	p := newPage(d.Out)
	p.printf("%s", threat.Report(report.Status, report.Signals))
	if report.Session != action.Exact(session) {
		p.printf("%s\n", p.Dim("session: "+action.Printable(report.Session)))
	}
	return p.flush()
}

// Reset shows a session's threat report, and returns the session to clean if a person confirms.
func (d Desk) Reset(session string, scale threat.Scale, in io.Reader) error {
	report, err := d.Ledger.Threat(action.Exact(session), scale)
	if err != nil {
		return err
	}
	if len(report.Signals) == 0 {
		return errors.New("that session has no signals, so there is nothing to reset")
	}
	name := action.Printable(report.Session)
	question := threat.Report(report.Status, report.Signals) +
		"Whatever raised these is still in the agent's context, so a new session is safer.\nReturn session " + name + " to clean?"
	if err := d.Confirm(question, in); err != nil {
		return err
	}
	if err := d.Ledger.Reset(report); err != nil {
		return err
	}
	return d.say("Session %s is clean. The reset is on record.", name)
}
