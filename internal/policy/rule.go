package policy

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cedar-policy/cedar-go"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
)

// maxRule keeps a rule's nesting far from what would overflow the parser's stack.
const maxRule = 32 << 10

// A Rule is what one Cedar policy, one setting or one pattern says when it applies.
type Rule struct {
	ID       string
	Decision action.Decision
	// Why tells a person why the act matters, and Instead tells an agent what else to try.
	Why, Instead string
	// Source is the file and line of the rule, or the name of the built-in profile.
	Source    string
	Approvers int
	// Permit says that the rule lifts others; Lifts names those that it lifts besides the broad ones.
	Permit bool
	Lifts  []string
	// Broad says that any permit lifts the rule.
	Broad bool
	// Setting says that the rule is a line of config.toml.
	Setting bool
}

// A cedarRule is a policy that is parsed when it is first needed.
type cedarRule struct {
	file *file
	text string
	line int
	// place is its number within its set.
	place int
	guard guard
	reads uint32
	// forbids is known even if the rule is broken.
	forbids bool

	once   sync.Once
	rule   Rule
	policy *cedar.Policy
	err    error
}

// All makes the rule a set of one policy.
func (c *cedarRule) All() iter.Seq2[cedar.PolicyID, *cedar.Policy] {
	return func(yield func(cedar.PolicyID, *cedar.Policy) bool) { yield("", c.policy) }
}

// applies evaluates a rule that its guard admits. Cedar skips a policy that fails, which would let its act through.
func (c *cedarRule) applies(r *request) (bool, error) {
	if c.load() != nil {
		return false, c.err
	}
	_, diagnostic := cedar.Authorize(c, nil, r.cedar(c.reads))
	if len(diagnostic.Errors) > 0 {
		return false, c.fault(0, errors.New(diagnostic.Errors[0].Message))
	}
	return len(diagnostic.Reasons) > 0, nil
}

func (c *cedarRule) load() error {
	c.once.Do(func() { c.err = c.parse() })
	return c.err
}

// fault places an error some lines below the rule's first.
func (c *cedarRule) fault(below int, err error) error {
	return fmt.Errorf("%s:%d: %w", c.file.path, c.line+below, err)
}

// faultAt places an error where the rule first has some text.
func (c *cedarRule) faultAt(text string, err error) error {
	return c.fault(strings.Count(c.text[:max(strings.Index(c.text, text), 0)], "\n"), err)
}

func (c *cedarRule) parse() error {
	if len(c.text) > maxRule {
		return c.fault(0, fmt.Errorf("the rule is longer than %d KiB; split it", maxRule>>10))
	}
	list, err := cedar.NewPolicyListFromBytes("", []byte(c.text))
	if err != nil {
		return c.syntaxFault(err.Error())
	}
	if len(list) != 1 {
		return c.fault(0, errors.New("this is not one Cedar policy"))
	}
	c.policy = list[0]
	c.rule = Rule{Source: c.file.path, Decision: action.Ask, Approvers: 1}
	if !c.file.builtIn {
		c.rule.Source += ":" + strconv.Itoa(c.line)
		c.rule.ID = filepath.Base(c.rule.Source)
	}
	if c.policy.Effect() == cedar.Permit {
		c.rule.Permit, c.rule.Decision = true, action.Allow
	}
	for _, note := range c.policy.AST().Annotations {
		if err := c.rule.annotate(string(note.Key), string(note.Value)); err != nil {
			return c.faultAt("@"+string(note.Key), err)
		}
	}
	return nil
}

// syntaxFault moves the parser's position, which counts from the rule's start, to the file's line.
func (c *cedarRule) syntaxFault(message string) error {
	line := 1
	if _, rest, found := strings.Cut(message, "<input>:"); found {
		number, rest, _ := strings.Cut(rest, ":")
		line, _ = strconv.Atoi(number)
		_, message, _ = strings.Cut(rest, " ")
	}
	if !strings.HasSuffix(c.text, ";") && strings.HasSuffix(strings.TrimSpace(c.text), "}") {
		message = "the rule does not end with a semicolon"
	}
	last := strings.Count(strings.TrimSpace(c.text), "\n")
	return c.fault(min(max(line-1, 0), last), fmt.Errorf("this is not valid Cedar: %.200s", message))
}

func (r *Rule) annotate(name, value string) error {
	known := []string{"id", "why", "instead", "decision", "approvers", "broad"}
	decisions := []string{"warn", "ask", "block"}
	kind := "forbid's"
	if r.Permit {
		known, decisions, kind = []string{"id", "why", "decision", "lifts"}, []string{"allow", "warn"}, "permit's"
	}
	if !slices.Contains(known, name) {
		return config.Unknown(kind+" annotation", name, known)
	}
	switch name {
	case "id":
		if r.ID = cmp.Or(strings.TrimSpace(value), r.ID); strings.Contains(value, ",") {
			return errors.New("an @id cannot hold a comma, which separates ids in @lifts")
		}
	case "why":
		r.Why = value
	case "instead":
		r.Instead = value
	case "broad":
		if r.Broad = true; value != "" {
			return errors.New("@broad takes no value")
		}
	case "lifts":
		for id := range strings.SplitSeq(value, ",") {
			r.Lifts = append(r.Lifts, strings.TrimSpace(id))
		}
	case "approvers":
		if value != "1" && value != "2" {
			return errors.New(`@approvers is "1" or "2"`)
		}
		r.Approvers = int(value[0] - '0')
	case "decision":
		if r.Decision = action.Decision(value); !slices.Contains(decisions, value) {
			return config.Unknown(kind+" decision", value, decisions)
		}
	}
	return nil
}
