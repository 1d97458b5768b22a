package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
)

// Remedies tell a person how to change a ruling.
func (r *Ruling) Remedies() []string {
	switch {
	case r.Err != nil:
		return []string{"Mend the policy; `caveat policy check` lists every fault."}
	case r.Rule == &allowed:
		return nil
	case slices.ContainsFunc(r.Standing, func(f Finding) bool { return f.Rank == Organisation && f.Decision == r.Decision }):
		return []string{"Only your organisation can change this, in " + OrganisationDir + "."}
	case r.Setting:
		return []string{"Edit " + r.ID + " at " + r.Source + "."}
	case !r.BuiltIn:
		return []string{"Edit or remove the rule at " + r.Source + "."}
	case r.Decision == action.Block:
		return []string{"No setting or rule lifts a block."}
	case r.Decision != action.Ask:
		return nil
	}
	permit := "a permit"
	lifts := r.named()
	if len(lifts) > 0 {
		permit += " with @lifts(" + quote(strings.Join(lifts, ", ")) + ")"
	}
	remedies := []string{"Write " + permit + " in " + RulesDir + "/*.cedar."}
	if r.Approvers() == 1 && !r.action.Has(action.Tampering) && !unknowable(&request{Action: r.action}) {
		remedies = slices.Insert(remedies, 0, "Once it has been asked, `caveat allow ID` makes a standing rule for it.")
	}
	if wish := wishFor(r.action, lifts); wish != "" {
		remedies = slices.Insert(remedies, 0, "Add "+wish+" to "+config.FileName+".")
	}
	return remedies
}

// named returns the rules that hold the action and that a permit must name.
func (r *Ruling) named() (ids []string) {
	for _, each := range r.Standing {
		if !each.Broad && !each.Decision.Proceeds() && !slices.Contains(ids, each.ID) {
			ids = append(ids, each.ID)
		}
	}
	return ids
}

// wishFor returns a line of config.toml that would lift the rules on an action, or "".
func wishFor(a *action.Action, named []string) string {
	r := &request{Action: a}
	if push := strings.Replace(a.Target, "#"+heads, "#", 1); len(named) == 0 && mayPush([]string{push}, r) {
		return fmt.Sprintf("%s = [%q]", config.AllowPush, push)
	}
	place := config.ParsePlace(a.Target)
	if place.Scheme != "" {
		place.Host = place.Scheme + "://" + place.Host
	}
	entry := strings.TrimSuffix(strings.TrimPrefix(place.User+"@"+place.Host+"/"+place.Path, "@"), "/")
	if goesToTrusted([]string{entry}, r) && !slices.ContainsFunc(named, func(id string) bool { return !slices.Contains(trustLifts, id) }) {
		return fmt.Sprintf("%s = [%q]", config.TrustedDestinations, entry)
	}
	return ""
}
