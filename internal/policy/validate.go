package policy

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/schema"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/pattern"
	"github.com/caveat-gate/caveat/internal/provenance"
	"github.com/caveat-gate/caveat/threat"
)

// Schema describes, in Cedar's schema language, what rules can read.
//
//go:embed schema.cedarschema
var Schema string

var validator = sync.OnceValues(func() (*validate.Validator, error) {
	var parsed schema.Schema
	if err := parsed.UnmarshalCedar([]byte(Schema)); err != nil {
		return nil, err
	}
	resolved, err := parsed.Resolve()
	if err != nil {
		return nil, err
	}
	return validate.New(resolved, validate.WithStrict()), nil
})

// validate parses and checks every rule, and leaves each broken one marked. It comes before any use of the set.
func (s *set) validate() (faults []error) {
	for i := range s.rules {
		c := &s.rules[i]
		if c.load() == nil {
			if c.err = c.checkNames(); c.err == nil {
				c.err = c.checkTypes()
			}
		}
		if c.err != nil {
			faults = append(faults, c.err)
		}
	}
	return faults
}

func (c *cedarRule) checkTypes() error {
	v, err := validator()
	if err != nil {
		return err
	}
	if err := v.Policy("", (*ast.Policy)(c.policy.AST())); err != nil {
		// The same fault is reported for each category.
		first, _, _ := strings.Cut(err.Error(), "\n")
		return c.fault(0, fmt.Errorf("%s; `caveat policy schema` shows the types", first))
	}
	return nil
}

// checkNames catches the slips that are well typed, and so would quietly never match.
func (c *cedarRule) checkNames() (err error) {
	check := func(kind, name string, known []string) {
		if err == nil && known != nil && !slices.Contains(known, name) {
			err = c.faultAt(name, config.Unknown(kind, name, known))
		}
	}
	for each := range statements(c.text) {
		for t := each.tokens; len(t) > 0; t = t[1:] {
			if t.starts("Action", "::", "") {
				check("category", strings.Trim(t[2], `"`), texts(action.Categories()))
			}
		}
	}
	for _, condition := range c.policy.AST().Conditions {
		ast.Inspect(ast.NewNode(condition.Body), func(node ast.IsNode) bool {
			if name, ok := contextMember(node); ok {
				check("attribute", name, attributeNames[1:])
			}
			if pair, ok := compared(node); ok {
				for _, sides := range [][2]ast.IsNode{{pair.Left, pair.Right}, {pair.Right, pair.Left}} {
					name, _ := contextMember(sides[0])
					for _, value := range literals(sides[1]) {
						check(strings.TrimSuffix(name, "s"), value, vocabulary(name))
					}
				}
			}
			return true
		})
	}
	return err
}

func contextMember(node ast.IsNode) (string, bool) {
	var member ast.StrOpNode
	switch node := node.(type) {
	case ast.NodeTypeAccess:
		member = node.StrOpNode
	case ast.NodeTypeHas:
		member = node.StrOpNode
	}
	variable, ok := member.Arg.(ast.NodeTypeVariable)
	return string(member.Value), ok && variable.Name == "context"
}

func compared(node ast.IsNode) (ast.BinaryNode, bool) {
	switch node := node.(type) {
	case ast.NodeTypeEquals:
		return node.BinaryNode, true
	case ast.NodeTypeNotEquals:
		return node.BinaryNode, true
	case ast.NodeTypeContains:
		return node.BinaryNode, true
	case ast.NodeTypeContainsAny:
		return node.BinaryNode, true
	case ast.NodeTypeContainsAll:
		return node.BinaryNode, true
	}
	return ast.BinaryNode{}, false
}

func literals(node ast.IsNode) (all []string) {
	switch node := node.(type) {
	case ast.NodeValue:
		if text, ok := node.Value.(types.String); ok {
			return []string{string(text)}
		}
	case ast.NodeTypeSet:
		for _, element := range node.Elements {
			all = append(all, literals(element)...)
		}
	}
	return all
}

// vocabulary returns every value of an attribute, or nil if they are not a closed list.
func vocabulary(name string) []string {
	switch name {
	case "traits":
		return texts(action.Traits())
	case "patterns":
		return pattern.IDs()
	case "origin":
		return texts(provenance.Origins())
	case "signals":
		return texts(threat.Kinds())
	case "threat_level":
		return texts([]threat.Level{threat.Clean, threat.Suspicious, threat.Compromised})
	case "coverage":
		return texts([]action.Coverage{action.Full, action.Partial, action.Opaque})
	case "reversibility":
		return texts([]action.Reversibility{action.Reversible, action.Compensable, action.Irreversible})
	case "runtime":
		return []string{action.RuntimeShell, action.RuntimeFile, action.RuntimeMCP, action.RuntimeHTTP, action.RuntimeSDK, "workflow", "trace", "browser", "web3"}
	}
	return nil
}

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

// Check parses every rule and returns all that is wrong with the policy, one fault on each line.
// Beyond what stops the gate, it finds what merely cannot work, such as a @lifts that names no rule.
func (p *Policy) Check() error {
	ids := append(pattern.IDs(), config.ProtectedBranches, config.Production, config.SensitivePaths)
	sets := []*set{developer(), dualControl(), strict()}
	for _, l := range p.Layers {
		sets = append(sets, l.rules)
	}
	var permits []*cedarRule
	var dual string // what first asks for two approvers
	for _, s := range sets {
		for i := range s.rules {
			switch c := &s.rules[i]; {
			case c.load() != nil:
			case c.rule.Permit:
				permits = append(permits, c)
			case c.rule.Decision != action.Block:
				ids = append(ids, c.rule.ID)
				if dual == "" && !c.file.builtIn && c.rule.Approvers > 1 && c.rule.Decision == action.Ask {
					dual = c.rule.Source
				}
			}
		}
	}
	faults := slices.Clone(p.faults)
	for _, c := range permits {
		for _, id := range c.rule.Lifts {
			if !slices.Contains(ids, id) {
				faults = append(faults, c.faultAt("@lifts", config.Unknown("liftable rule", id, ids)))
			}
		}
	}
	for _, l := range p.Layers {
		faults = append(faults, l.Settings.Idle()...)
		if l.Settings.Profile == config.Strict {
			dual = l.Settings.Where("profile")
		} else if l.Settings.Posture == config.DualControl {
			dual = l.Settings.Where("posture")
		}
	}
	// A broken file may name approvers that were not read, and a server has its own.
	if dual != "" && len(p.Approvers) < 2 && p.Enrolment() == nil && len(p.faults) == 0 && p.neverAsk == nil {
		faults = append(faults, fmt.Errorf("%s: this needs two approvers and the settings name %d, so such acts can never be approved; "+
			"add SSH public keys to approvers in %s", dual, len(p.Approvers), config.FileName))
	}
	return errors.Join(faults...)
}
