package review

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/caveat-gate/caveat/action"
)

// Pause makes the gate only observe for a while, if a person confirms it.
func (d Desk) Pause(duration string, in io.Reader) error {
	length, err := time.ParseDuration(duration)
	if err != nil {
		return fmt.Errorf("%q is not a duration; write it as 30m or 2h", duration)
	}
	standing, err := d.Ledger.Standing()
	if err != nil {
		return err
	}
	if err := standing.MayPause(length); err != nil {
		return err
	}
	question := "While the gate is paused, agents can do all but wreck the machine or change caveat. Calls are still recorded.\n" +
		"Dual control stays in force, and under an organisation's policy everything does.\n"
	if err := d.Confirm(question+"Pause it for "+duration+"?", in); err != nil {
		return err
	}
	until, err := d.Ledger.Pause(length)
	if err != nil {
		return err
	}
	return d.say("Paused until %s. `caveat resume` ends it sooner.", stamp(until))
}

// Resume ends a pause. It only tightens, so it asks nothing.
func (d Desk) Resume() error {
	if err := d.Ledger.Resume(); err != nil {
		return err
	}
	return d.say("The gate enforces again.")
}

// Quarantine says whether the gate is in quarantine, once it has started one if told to.
func (d Desk) Quarantine(start bool) error {
	if start {
		if err := d.Ledger.StartQuarantine(); err != nil {
			return err
		}
	}
	standing, err := d.Ledger.Standing()
	switch {
	case err != nil:
		return err
	case standing.Quarantine == "":
		return d.say(`No quarantine is on record. One set as posture = "quarantine" in config.toml lasts until that line goes.`)
	}
	return d.say("The gate is in quarantine, because %s.\nEvery gated act is refused until you run `caveat quarantine end`.", action.Printable(standing.Quarantine))
}

// EndQuarantine shows why the gate is in quarantine, and ends it if a person confirms.
func (d Desk) EndQuarantine(in io.Reader) error {
	standing, err := d.Ledger.Standing()
	if err != nil {
		return err
	}
	if standing.Quarantine == "" {
		return errors.New(`no quarantine is on record; if config.toml has posture = "quarantine", change that line`)
	}
	if err := d.Confirm("The gate is in quarantine, because "+action.Printable(standing.Quarantine)+".\nEnd it?", in); err != nil {
		return err
	}
	if err := d.Ledger.EndQuarantine(standing.Quarantine); err != nil {
		return err
	}
	return d.say("The quarantine is over.")
}
