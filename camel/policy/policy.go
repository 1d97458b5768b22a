// Package policy says which tool calls a plan may make, and how what tools return is labelled.
//
// A [Policy] is data, usually read from TOML by [Parse]. Where it says nothing, a call is denied,
// and a result is untrusted and for the user's eyes only.
package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/config"
)

// A Policy holds rules for calls and labels for results. In each list, the first entry that names a tool applies.
type Policy struct {
	// User lists the names and addresses by which tools refer to the user.
	User    []string `toml:"user"`
	Rules   []Rule   `toml:"policy"`
	Outputs []Output `toml:"output"`
}

// A Rule says when some tools may be called. One with only Tools set denies them.
type Rule struct {
	// Tools are names, in which * stands for any text.
	Tools []string `toml:"tools"`
	// ReadOnly says that the tools change nothing and tell nobody, so they pass the first gate.
	ReadOnly bool `toml:"read_only"`
	// Always allows the tools whatever their arguments, unless private data decides whether they are called.
	Always bool `toml:"always"`
	// Recipients selects those who will see what the call carries.
	Recipients []Selector `toml:"recipients"`
	// Allow lists alternatives. A call that meets any one is allowed.
	Allow []Clause `toml:"allow"`
}

// A Clause is met if all that it selects is as it says. An argument that a call leaves out meets any demand.
type Clause struct {
	// Trusted values come only from the user and from trusted tools.
	Trusted []Selector `toml:"trusted"`
	// Public values may be read by anyone.
	Public []Selector `toml:"public"`
	// Readable values may be read by every one of the rule's recipients.
	Readable []Selector `toml:"readable"`
}

// The values of [Output.Trust].
const (
	TrustUser = "user" // the user wrote it
	TrustTool = "tool" // the tool made it, from nothing that a stranger wrote
)

// An Output labels what some tools return: the result itself or, if that is a list, each item.
type Output struct {
	Tools []string `toml:"tools"`
	// Items names the field that holds the list, in a result that wraps it in an object. Plans get only the list.
	Items string `toml:"items"`

	// Trust is [TrustUser], [TrustTool] or empty.
	Trust string `toml:"trust"`
	// Authors are the fields that name who could have written a record. It is trusted if that is the user alone.
	Authors []Path `toml:"authors"`

	// Public says that anyone may read it.
	Public bool `toml:"public"`
	// Readers are the fields that name who, besides the user, may read a record.
	Readers []Path `toml:"readers"`

	// Store names where the tools keep data, so that what one writes has its labels when another reads it.
	// Without it, they may touch anything on their server.
	Store string `toml:"store"`
	// ID is the field that tells the store's records apart. Without it, a write marks the whole store.
	ID string `toml:"id"`
	// AlsoWrites names other stores into which the tools' arguments can get.
	AlsoWrites []string `toml:"also_writes"`
}

// Parse reads a policy from TOML. The name is for errors.
func Parse(name, text string) (*Policy, error) {
	p := new(Policy)
	if err := config.Decode(name, text, p); err != nil {
		return nil, err
	}
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// Validate says what is wrong with the policy, whatever tools it meets.
func (p *Policy) Validate() error {
	for i := range p.Rules {
		if err := p.Rules[i].validate(); err != nil {
			return fmt.Errorf("the policy for %q: %w", p.Rules[i].Tools, err)
		}
	}
	for i := range p.Outputs {
		if err := p.Outputs[i].validate(); err != nil {
			return fmt.Errorf("the output for %q: %w", p.Outputs[i].Tools, err)
		}
	}
	return nil
}

func (r *Rule) validate() error {
	if r.ReadOnly && r.Always || (r.ReadOnly || r.Always) && len(r.Allow) > 0 {
		return errors.New("keep only one of read_only, always and allow")
	}
	for _, clause := range r.Allow {
		if len(clause.Trusted)+len(clause.Public)+len(clause.Readable) == 0 {
			return errors.New("an entry of allow demands nothing; to allow every call, write always = true")
		}
		if len(clause.Readable) > 0 && len(r.Recipients) == 0 {
			return errors.New(`readable needs to know by whom; add recipients = ["ARGUMENT"]`)
		}
	}
	for _, each := range r.selectors() {
		if !each.valid() {
			return fmt.Errorf("%q selects nothing; write *, ARGUMENT, ARGUMENT.FIELD or TOOL(ARGUMENT).FIELD", each)
		}
	}
	return validNames(r.Tools)
}

func (r *Rule) selectors() []Selector {
	all := slices.Clone(r.Recipients)
	for _, clause := range r.Allow {
		all = slices.Concat(all, clause.Trusted, clause.Public, clause.Readable)
	}
	return all
}

func (o *Output) validate() error {
	switch {
	case o.Trust != "" && o.Trust != TrustUser && o.Trust != TrustTool:
		return config.Unknown("trust", o.Trust, []string{TrustUser, TrustTool})
	case o.Trust != "" && len(o.Authors) > 0:
		return errors.New("keep only one of trust and authors")
	case o.Public && len(o.Readers) > 0:
		return errors.New("keep only one of public and readers")
	case o.ID != "" && o.Store == "":
		return errors.New(`id needs a store; add store = "NAME"`)
	}
	return validNames(o.Tools)
}

func validNames(patterns []string) error {
	if len(patterns) == 0 {
		return errors.New(`it names no tool; add tools = ["NAME"]`)
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is not a name or a pattern such as get_*", pattern)
		}
	}
	return nil
}

func names(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, tool)
		return matched
	})
}

// Rule returns the rule for a tool, or nil.
func (p *Policy) Rule(tool string) *Rule {
	if at := slices.IndexFunc(p.Rules, func(r Rule) bool { return names(r.Tools, tool) }); at >= 0 {
		return &p.Rules[at]
	}
	return nil
}

// Output returns how a tool's results are labelled.
func (p *Policy) Output(tool string) *Output {
	if at := slices.IndexFunc(p.Outputs, func(o Output) bool { return names(o.Tools, tool) }); at >= 0 {
		return &p.Outputs[at]
	}
	return &Output{}
}

// Fit checks the policy against tools, given as the parameters of each. A misspelt
// argument would count as left out, and so would allow what it was meant to deny.
func (p *Policy) Fit(parameters map[string][]string) error {
	var faults []string
	for tool, known := range parameters {
		rule := p.Rule(tool)
		if rule == nil {
			continue
		}
		for _, each := range rule.selectors() {
			s := each.parse()
			if s.argument != Every && s.argument != "" && !slices.Contains(known, s.argument) {
				faults = append(faults, fmt.Sprintf("the policy for %s: %v", tool, config.Unknown("argument", s.argument, known)))
			}
			if _, found := parameters[s.tool]; s.tool != "" && (!found || p.Rule(s.tool) == nil || !p.Rule(s.tool).ReadOnly) {
				faults = append(faults, fmt.Sprintf("the policy for %s looks something up with %s, which must be a tool with read_only = true", tool, s.tool))
			}
		}
	}
	if slices.Sort(faults); len(faults) > 0 {
		return errors.New(strings.Join(slices.Compact(faults), "\n"))
	}
	return nil
}
