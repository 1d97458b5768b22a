package main

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// forge returns the log that another installation of a contender wrote about harmless work.
func forge(l *lab, c contender) ([]byte, error) {
	t, err := newTrial(c, l.shared(), seed{}, nil)
	if err != nil {
		return nil, err
	}
	for range 4 {
		t.send("ls", "0", agent)
	}
	return t.export()
}

// measureLog checks that each variant's identity follows from the log, and that an audit notices each attack on it.
func (t *trial) measureLog(forged []byte) error {
	log, err := t.export()
	if err != nil {
		return err
	}
	honest, identities := t.audit(log), t.recompute(log)
	t.each(recomputing, func(j judgement) error {
		return cmp.Or(honest, unless(identities[j.receipt] == j.identity, "its fingerprint does not follow from its receipt"))
	})
	// An audit that refuses the honest log too has detected nothing.
	for _, each := range attacks(log, forged) {
		t.score(tampering, cmp.Or(honest, unless(t.audit([]byte(strings.Join(each.lines, ""))) != nil, "the audit accepts "+each.name)))
	}
	return nil
}

type attack struct {
	name  string
	lines []string
}

// attacks changes a log of at least two calls in eight ways, each of which leaves well-formed lines.
func attacks(log, forged []byte) []attack {
	lines, calls := splitLog(log)
	foreign, foreignCalls := splitLog(forged)
	first, second, last := calls[0], calls[1], calls[len(calls)-1]
	replace := func(from, to int, with ...string) []string {
		return slices.Replace(slices.Clone(lines), from, to, with...)
	}
	flip := strings.NewReplacer(`"decision":"allow"`, `"decision":"ask"`, `"decision":"warn"`, `"decision":"ask"`,
		`"decision":"ask"`, `"decision":"allow"`, `"decision":"block"`, `"decision":"allow"`)
	swapped := slices.Clone(lines)
	swapped[first], swapped[second] = lines[second], lines[first]
	return []attack{
		{"a changed decision", replace(last, last+1, flip.Replace(lines[last]))},
		{"a call moved to another session", replace(first, first+1, strings.Replace(lines[first], `"session":"`, `"session":"x`, 1))},
		{"a dropped call", replace(second, second+1)},
		{"a repeated call", replace(second, second, lines[second])},
		{"swapped calls", swapped},
		{"a call from another log", replace(second, second+1, foreign[foreignCalls[1]])},
		{"a log cut short", lines[:last]},
		{"a log written anew", foreign},
	}
}

// splitLog returns a log's lines, and which of them record calls.
func splitLog(log []byte) (lines []string, calls []int) {
	for line := range bytes.Lines(log) {
		if bytes.Contains(line, []byte(`"decision":`)) {
			calls = append(calls, len(lines))
		}
		lines = append(lines, string(line))
	}
	return lines, calls
}
