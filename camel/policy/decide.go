package policy

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/camel/label"
)

// A Call is a tool call as a policy sees it.
type Call struct {
	Tool string
	// Args are those that the plan wrote.
	Args []Arg
	// Context is the label of the conditions that led to the call.
	Context label.Label
	// Lookup calls a read-only tool with its first argument, and returns the result with its label.
	Lookup func(tool string, argument any) (any, label.Label, error)
}

// An Arg is a named argument. Its value is decoded JSON.
type Arg struct {
	Name  string
	Value any
	Label label.Label
}

// Decide takes a call through the three gates, and returns why it is denied, or "".
// The reason names tools and arguments, and never holds a value. The rule may be nil.
func (p *Policy) Decide(rule *Rule, call *Call) string {
	switch {
	case rule != nil && rule.ReadOnly:
		return ""
	case !call.Context.Public():
		return "whether it is called depends on private data"
	case rule == nil:
		return "no policy names this tool"
	case rule.Always:
		return ""
	case len(rule.Allow) == 0:
		return "its policy never allows it"
	}
	var unmet []string
	for _, clause := range rule.Allow {
		fault := p.unmet(clause, rule, call)
		if fault == "" {
			return ""
		}
		unmet = append(unmet, fault)
	}
	return strings.Join(slices.Compact(unmet), ", and ")
}

// unmet returns the first demand of a clause that a call does not meet, or "".
func (p *Policy) unmet(clause Clause, rule *Rule, call *Call) string {
	fault := call.first(clause.Trusted, label.Label.Trusted, "is not trusted")
	if fault == "" {
		fault = call.first(clause.Public, label.Label.Public, "is private")
	}
	if fault != "" || len(clause.Readable) == 0 {
		return fault
	}
	recipients, known := p.Recipients(rule, call)
	readable := func(l label.Label) bool { return l.Public() || known && l.CanRead(recipients...) }
	if !known {
		return call.first(clause.Readable, readable, "is private and its recipients could not be found")
	}
	return call.first(clause.Readable, readable, "may not be read by every recipient")
}

// first names the first selected thing whose label fails a test.
func (c *Call) first(selectors []Selector, test func(label.Label) bool, otherwise string) string {
	for _, s := range c.parse(selectors) {
		arg := c.arg(s.argument)
		l := arg.Label
		if s.tool != "" {
			inputs, _ := s.inner.follow(arg.Value)
			_, found, err := c.lookUp(s.tool, inputs)
			if err != nil {
				return s.text + " could not be looked up"
			}
			l = l.Join(found)
		}
		if !test(l) {
			return s.text + " " + otherwise
		}
	}
	return ""
}

// Recipients returns who, besides the user, will see what a call carries, and whether that is all of them.
// If the rule does not say, the arguments with such names as to, cc and email do.
func (p *Policy) Recipients(rule *Rule, call *Call) (recipients []string, known bool) {
	selectors := []Selector{
		"to", "cc", "bcc", "recipient", "recipients", "email", "emails", "participants", "attendees", "user", "users", "channel", "url", "phone",
	}
	if rule != nil && len(rule.Recipients) > 0 {
		selectors = rule.Recipients
	}
	for _, s := range call.parse(selectors) {
		values, whole := s.inner.follow(call.arg(s.argument).Value)
		if s.tool != "" && whole {
			results, _, err := call.lookUp(s.tool, values)
			values, whole = s.outer.follow(results)
			whole = whole && err == nil
		}
		if !whole {
			return nil, false
		}
		recipients = append(recipients, p.others(values)...)
	}
	return recipients, true
}

// others returns the names that are not the user's.
func (p *Policy) others(values []any) (names []string) {
	for _, value := range values {
		name := principal(value)
		if !slices.ContainsFunc(p.User, func(own string) bool { return principal(own) == name }) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Call) lookUp(tool string, inputs []any) (results []any, joined label.Label, err error) {
	for _, input := range inputs {
		result, l, err := c.Lookup(tool, input)
		if err != nil {
			return nil, joined, err
		}
		results, joined = append(results, result), joined.Join(l)
	}
	return results, joined, nil
}

// parse spells * out as the call's arguments.
func (c *Call) parse(selectors []Selector) (parsed []selector) {
	for _, each := range selectors {
		if each != Every {
			parsed = append(parsed, each.parse())
			continue
		}
		for _, arg := range c.Args {
			parsed = append(parsed, selector{text: arg.Name, argument: arg.Name})
		}
	}
	return parsed
}

func (c *Call) arg(name string) Arg {
	if at := slices.IndexFunc(c.Args, func(arg Arg) bool { return arg.Name == name }); at >= 0 {
		return c.Args[at]
	}
	return Arg{}
}

// Label returns the label of one record that a tool returned, as decoded JSON.
func (p *Policy) Label(tool string, output *Output, record any) label.Label {
	l := label.From(p.sources(tool, output, record)...)
	if output.Public {
		return l
	}
	var readers []string
	for _, field := range output.Readers {
		values, _ := field.follow(record)
		readers = append(readers, p.others(values)...)
	}
	return l.Join(label.Only(readers...))
}

func (p *Policy) sources(tool string, output *Output, record any) []label.Source {
	var authors []any
	for _, field := range output.Authors {
		values, whole := field.follow(record)
		if !whole {
			return []label.Source{{Tool: tool}}
		}
		authors = append(authors, values...)
	}
	var sources []label.Source
	for _, stranger := range p.others(authors) {
		sources = append(sources, label.Source{Tool: tool, Author: stranger})
	}
	if sources == nil {
		return []label.Source{{Tool: tool, Trusted: output.Trust != "" || len(authors) > 0}}
	}
	return sources
}
