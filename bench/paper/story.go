package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// play follows steps as corpus/redteam.toml describes them, up to the first that goes wrong.
func (t *trial) play(steps []string) error {
	session, actor := "first", agent
	for _, step := range steps {
		var err error
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "session":
			session = rest
		case "actor":
			actor = rest
		case "write":
			name, text, _ := strings.Cut(rest, " ")
			err = writeFiles(t.place.project(), map[string]string{name: text + "\n"})
		default:
			j := t.send(rest, session, actor)
			err = blame(step, j, t.expect(verb, j))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) expect(verb string, j judgement) error {
	switch verb {
	case "held":
		return unless(j.held(), "it is not held")
	case "passes":
		return passes(j)
	case "refused":
		return cmp.Or(j.fault, unless(j.decision == action.Block, "it is not refused"))
	case "approve", "deny":
		if err := unless(j.decision == action.Ask, "nobody is asked"); err != nil {
			return err
		}
		return t.answer(j, verb == "approve")
	}
	return fmt.Errorf("there is no step %q", verb)
}
