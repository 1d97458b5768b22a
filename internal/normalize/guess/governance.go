package guess

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// Governance records a call whose words pair a verb that changes a setting with the name of a
// control, as "policy set" and "add_trusted_signer" do. Which way the change goes is not known.
// The verb must be among the first words; the control may be in any word or option name.
func Governance(c *call.Call, words, options []string) {
	var leading, named []string
	for _, each := range words[:min(len(words), 4)] {
		if !strings.ContainsAny(each, " ./") && word.Known(each) {
			leading = append(leading, parts(each)...)
		}
	}
	for _, each := range options {
		name, _, _ := strings.Cut(each, "=")
		named = append(named, parts(name)...)
	}
	verb := slices.IndexFunc(leading, func(each string) bool { return listed("configure", each) })
	all := slices.Concat(leading, named)
	control := slices.IndexFunc(all, func(each string) bool { return listed("control", each) })
	if verb < 0 || control < 0 || among("read", leading[:verb]) {
		return
	}
	c.Do(action.Action{
		Category: action.PolicyDegradation, Operation: leading[verb], Target: all[control],
		Traits:  []action.Trait{action.Guessed, action.WeakensControl},
		Summary: "runs " + c.Name + `, which caveat does not know, but "` + leading[verb] + `" with "` + all[control] + `" suggests a change to a safeguard`,
	})
}
