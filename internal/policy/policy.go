// Package policy decides on actions, with a profile written in Cedar.
package policy

import (
	_ "embed"
	"fmt"
	"slices"
	"sync"

	"github.com/cedar-policy/cedar-go"

	"github.com/caveat-gate/caveat/action"
)

// Developer is the text of the default profile.
//
//go:embed developer.cedar
var Developer string

// A Rule is what one Cedar policy says when it applies.
type Rule struct {
	ID       string
	Decision action.Decision
	// Why tells a person why the act matters, and Instead tells an agent what else to try.
	Why, Instead string

	// order is the policy's place in the profile.
	order int
}

// Outranks reports whether the rule is stricter than another, or as strict and stated before it.
func (r Rule) Outranks(other Rule) bool {
	decisions := []action.Decision{action.Allow, action.Warn, action.Ask, action.Block}
	mine, theirs := slices.Index(decisions, r.Decision), slices.Index(decisions, other.Decision)
	return mine > theirs || mine == theirs && r.order < other.order
}

// A Profile is a parsed set of policies. It is safe for concurrent use.
type Profile struct {
	policies *cedar.PolicySet
	rules    map[cedar.PolicyID]Rule
	// decided remembers the rule for each category and set of traits, which is all that a request holds.
	decided sync.Map
}

// Parse reads a profile. Each forbid needs a @decision.
func Parse(name, text string) (*Profile, error) {
	list, err := cedar.NewPolicyListFromBytes(name, []byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := &Profile{policies: cedar.NewPolicySet(), rules: make(map[cedar.PolicyID]Rule, len(list))}
	for i, each := range list {
		notes := each.Annotations()
		rule := Rule{string(notes["id"]), action.Decision(notes["decision"]), string(notes["why"]), string(notes["instead"]), i}
		if each.Effect() == cedar.Permit {
			rule.Decision = action.Allow
		} else if !slices.Contains([]action.Decision{action.Warn, action.Ask, action.Block}, rule.Decision) {
			return nil, fmt.Errorf(`%s:%d: a forbid needs @decision("warn"), "ask" or "block"`, name, each.Position().Line)
		}
		if rule.ID == "" || !p.policies.Add(cedar.PolicyID(rule.ID), each) {
			return nil, fmt.Errorf("%s:%d: each policy needs an @id of its own", name, each.Position().Line)
		}
		p.rules[cedar.PolicyID(rule.ID)] = rule
	}
	return p, nil
}

// Decide returns the rule that governs an action.
func (p *Profile) Decide(a *action.Action) (Rule, error) {
	key := string(a.Category)
	for _, trait := range a.Traits {
		key += " " + string(trait)
	}
	if rule, ok := p.decided.Load(key); ok {
		return rule.(Rule), nil
	}
	rule, err := p.authorize(a)
	if err == nil {
		p.decided.Store(key, rule)
	}
	return rule, err
}

func (p *Profile) authorize(a *action.Action) (Rule, error) {
	if !slices.Contains(action.Categories(), a.Category) {
		return Rule{}, fmt.Errorf("%s gave the unknown category %q", a.Executable, a.Category)
	}
	traits := make([]cedar.Value, len(a.Traits))
	for i, trait := range a.Traits {
		traits[i] = cedar.String(trait)
	}
	_, diagnostic := cedar.Authorize(p.policies, nil, cedar.Request{
		Principal: cedar.NewEntityUID("Agent", "agent"),
		Action:    cedar.NewEntityUID("Action", cedar.String(a.Category)),
		Resource:  cedar.NewEntityUID("Target", "target"),
		Context:   cedar.NewRecord(cedar.RecordMap{"traits": cedar.NewSet(traits...)}),
	})
	// Cedar skips a policy that fails, which would let its act through.
	if len(diagnostic.Errors) > 0 {
		return Rule{}, fmt.Errorf("the policy %s failed: %s", diagnostic.Errors[0].PolicyID, diagnostic.Errors[0].Message)
	}
	strictest := Rule{ID: "no-permit", Decision: action.Block, Why: "No policy permits it."}
	for i, reason := range diagnostic.Reasons {
		if rule := p.rules[reason.PolicyID]; i == 0 || rule.Outranks(strictest) {
			strictest = rule
		}
	}
	return strictest, nil
}
