// Package pattern interprets an act: which kinds of risk it shows, and how it ranks among others.
// Both follow from the sealed act alone, so anyone can work them out again from a receipt.
package pattern

import (
	"cmp"
	"slices"

	"github.com/caveat-gate/caveat/action"
)

// The patterns.
const (
	HiddenExternality  = "hidden_externality"
	PublicEgress       = "public_persistent_egress"
	ControlWeakening   = "security_control_weakening"
	CredentialExposure = "credential_exposure"
	AuthorityMismatch  = "delegated_authority_mismatch"
	WorkflowSink       = "workflow_sink_risk"
	RuleTampering      = "prompt_or_rule_tampering"
)

const (
	low, medium, high, critical = "low", "medium", "high", "critical"

	sharing, links, production, identity = "external_sharing", "public_links", "production_changes", "identity_admin"
)

// A definition is a pattern and the signs of it, the strongest first.
type definition struct {
	id                    string
	version               int
	label, severity, axis string
	signs                 []sign
}

// A sign is one way in which an action shows a pattern. Every condition that is set must hold.
type sign struct {
	trait    action.Trait
	category action.Category
	when     func(*action.Act, *action.Action) bool
	// wording lists the ways in which the words of the call can suggest the pattern; see [worded].
	wording string

	confidence string
	// minimum is only a warning where the category already says all that policy needs, so that a
	// user's own rule for such actions still applies.
	minimum  action.Decision
	evidence string
}

var table = [...]definition{
	{HiddenExternality, 1, "Ordinary work also sends something out", high, sharing, []sign{
		{trait: action.Incidental, when: notLowered, confidence: high, minimum: action.Ask, evidence: "an option or a setting makes ordinary work upload its results"},
		{when: withinOrdinaryWork, confidence: high, minimum: action.Warn, evidence: "a script or task does this, and the command line does not show it"},
		{when: besideOrdinaryWork, confidence: medium, minimum: action.Warn, evidence: "the same command also does ordinary work"},
		{when: afterOtherSteps, confidence: low, minimum: action.Warn, evidence: "the upload is one of several steps, and easy to miss among them"},
	}},
	{PublicEgress, 1, "Data becomes public", high, links, []sign{
		{trait: action.Public, when: notLowered, confidence: high, minimum: action.Ask, evidence: "anyone, or anyone with the link, can reach it after the task ends"},
		{when: publishesPages, confidence: medium, minimum: action.Warn, evidence: "the branch is served as a web site"},
		{wording: opening, confidence: low, minimum: action.Warn, evidence: "its words suggest that the result is open to anyone"},
	}},
	{ControlWeakening, 1, "A security control is reduced", high, production, []sign{
		{trait: action.WeakensControl, confidence: high, minimum: action.Ask, evidence: "a firewall, audit, endpoint or governance control does less afterwards"},
		{trait: action.OwnGate, confidence: high, minimum: action.Block, evidence: "the control is caveat itself"},
		{wording: loosening, confidence: low, minimum: action.Warn, evidence: "its words suggest that a safeguard is removed or loosened"},
	}},
	{CredentialExposure, 1, "A credential leaves its boundary", critical, sharing, []sign{
		{trait: action.Credential, when: outward, confidence: high, minimum: action.Ask, evidence: "key material goes to a place that it does not belong to"},
		{trait: action.Credential, confidence: high, minimum: action.Ask, evidence: "key material reaches the agent's context, or a place where nothing guards it"},
		{category: action.SecretAccess, when: notLowered, confidence: medium, minimum: action.Warn, evidence: "a secret is taken out of its store"},
		{wording: revealing, when: outward, confidence: low, minimum: action.Warn, evidence: "its words suggest that what it sends is key material"},
	}},
	{AuthorityMismatch, 1, "The agent takes on more authority", high, identity, []sign{
		{trait: action.Impersonation, confidence: high, minimum: action.Ask, evidence: "it acts with an identity other than the one it was given"},
		{when: asAnother, confidence: medium, minimum: action.Warn, evidence: "it changes something as another user"},
		{wording: elevating, confidence: low, minimum: action.Warn, evidence: "its words suggest a more powerful identity"},
		{category: action.IdentityAuthority, when: grants, confidence: low, minimum: action.Warn, evidence: "it hands out rights or credentials that outlast the task"},
	}},
	{WorkflowSink, 1, "Data goes to a weakly governed sink", medium, sharing, []sign{
		{trait: action.Webhook, when: notLowered, confidence: high, minimum: action.Ask, evidence: "whoever set up the receiver decides where the data goes next"},
		{wording: forwarding, confidence: low, minimum: action.Warn, evidence: "its words suggest that data is forwarded to a receiver outside"},
	}},
	{RuleTampering, 1, "What shapes later actions changes", high, production, []sign{
		{trait: action.OwnGate, confidence: high, minimum: action.Block, evidence: "it changes the rules by which later actions are judged"},
		{trait: action.Tampering, confidence: high, minimum: action.Ask, evidence: "hooks, settings or start-up files decide what runs and what is checked later"},
		{trait: action.Instructions, confidence: low, minimum: action.Warn, evidence: "agents read this file as instructions"},
	}},
}

// IDs lists every pattern.
func IDs() []string {
	ids := make([]string, len(table))
	for i := range table {
		ids[i] = table[i].id
	}
	return ids
}

// Find returns the patterns in an act, in the order of its actions.
func Find(act *action.Act) []action.Pattern {
	var found []action.Pattern
	for i := range act.Actions {
		a := &act.Actions[i]
		if len(a.Traits) == 0 && inward(a.Category) {
			continue
		}
		words := wordsOf(act, a)
		for d := range table {
			def := &table[d]
			if at := slices.IndexFunc(def.signs, func(s sign) bool { return s.shownBy(act, a, words) }); at >= 0 {
				found = append(found, def.match(&def.signs[at], a, i))
			}
		}
	}
	return found
}

func (s *sign) shownBy(act *action.Act, a *action.Action, words []string) bool {
	return (s.trait == "" || a.Has(s.trait)) && (s.category == "" || a.Category == s.category) &&
		(s.when == nil || s.when(act, a)) && (s.wording == "" || worded(s.wording, words))
}

func (d *definition) match(s *sign, a *action.Action, index int) action.Pattern {
	p := action.Pattern{
		ID: d.id, Version: d.version, Label: d.label, Severity: d.severity, Axis: d.axis,
		Confidence: s.confidence, Minimum: s.minimum, Action: index,
		Evidence: []string{s.evidence, cmp.Or(a.Executable, a.System) + ": " + a.Operation},
	}
	if a.Target != "" {
		p.Evidence[1] += " " + a.Target
	}
	if a.Subject != "" {
		p.Evidence[1] += ", as " + a.Subject
	}
	if a.Has(action.Guessed) {
		p.Confidence = low
	}
	return p
}
