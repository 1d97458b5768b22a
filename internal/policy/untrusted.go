package policy

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/caveat-gate/caveat/internal/config"
)

// An agent heeds what caveat says, so a repository that nobody has trusted puts no words into it.

// maxLabel fits a name, and hardly a sentence.
const maxLabel = 32

func isLabel(text string) bool {
	return len(text) <= maxLabel && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789._-:") == ""
}

// muted returns a rule of an untrusted layer without its author's prose.
func muted(rule Rule, l *Layer) *Rule {
	if !isLabel(rule.ID) {
		rule.ID = "repository-rule"
	}
	if !isLabel(filepath.Base(rule.Source)) {
		rule.Source = filepath.Join(l.Dir, RulesDir)
	}
	rule.Why = "This repository's own rule at " + RepositoryDir + strings.TrimPrefix(rule.Source, l.Dir) + " applies to it."
	rule.Instead = ""
	return &rule
}

// discreet keeps only the place of a fault in an untrusted layer, since its cause quotes the file.
func (p *Policy) discreet(fault error) error {
	l := p.Repository()
	if l == nil || p.Trusted {
		return fault
	}
	_, rest, found := strings.Cut(fault.Error(), l.Dir+"/")
	if !found {
		return fault
	}
	place, _, _ := strings.Cut(rest, ": ")
	if name := strings.TrimPrefix(place, RulesDir+"/"); !isLabel(name) {
		place = RulesDir
		if strings.HasPrefix(rest, config.FileName) {
			place = config.FileName
		}
	}
	return fmt.Errorf("%s/%s: `caveat policy check` gives the cause", l.Dir, place)
}
