package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"github.com/caveat-gate/caveat/action"
)

// Standing writes the narrowest permits that let the question's held actions pass from now on: the same
// call from the same workspace, with nothing graver about it.
func (p *Policy) Standing(id string, q *Question) (string, error) {
	if err := p.Broken(); err != nil {
		return "", fmt.Errorf("mend the policy first: %w", err)
	}
	rulings, err := p.Decide(q)
	if err != nil {
		return "", err
	}
	var conditions []string
	var text strings.Builder
	for i := range rulings {
		if rulings[i].Decision.Proceeds() {
			continue
		}
		r := p.request(q, i)
		if err := unfit(&r, &rulings[i]); err != nil {
			return "", err
		}
		if permit := permitFor(&r, &rulings[i]); !slices.Contains(conditions, permit) {
			conditions = append(conditions, permit)
			fmt.Fprintf(&text, "\n// %s\n@id(\"allow-%s-%d\")%s", action.Printable(r.Summary), id, len(conditions), permit)
		}
	}
	if len(conditions) == 0 {
		return "", errors.New("the present policy already lets it pass")
	}
	return text.String(), nil
}

// unfit says why no narrow rule of the user's can let an action pass.
func unfit(r *request, ruling *Ruling) error {
	switch {
	case ruling.Decision == action.Block:
		return fmt.Errorf("the rule %s blocks it, and nothing lifts a block", ruling.ID)
	case ruling.Approvers() > 1:
		return errors.New("it needs two approvers, so one person cannot allow it for good")
	case rerouted(&r.Act.Flow, r.Executable) && r.Category == action.DataBoundary:
		return errors.New("it sets a proxy, an endpoint or a recipient that its target does not show; approve it once instead")
	case r.Has(action.Tampering):
		return errors.New("it changes what later work runs under, which no standing rule covers; approve it once instead")
	case unknowable(r) || !plainPush(r) && varies(&r.Act.Flow):
		return errors.New("what it runs or acts on is not known, so no rule for it would be narrow; approve it once instead")
	}
	for _, each := range ruling.Standing {
		if each.Rank == Organisation && !each.Decision.Proceeds() {
			return fmt.Errorf("your organisation's rule %s holds it (%s), and only they can lift that", each.ID, each.Source)
		}
	}
	return nil
}

func unknowable(r *request) bool {
	return r.Has(action.Unreadable) || r.Has(action.UnknownTarget) || r.Has(action.NetworkCode) ||
		vague(r.Target) || slices.ContainsFunc(r.members(params), vague)
}

// vague reports whether text has a hole other than a digest, which stands for one exact value.
func vague(text string) bool { return strings.Count(text, hole) > strings.Count(text, hole+"hmac:") }

// varies reports whether any of a call's words is only known when it runs.
func varies(step *action.Step) bool {
	return slices.ContainsFunc(slices.Concat(step.Args, step.Env, step.Redirects), func(text string) bool {
		return vague(strings.NewReplacer(hole+"text ", "", hole+"more ", "").Replace(text))
	}) || slices.ContainsFunc(step.Steps, func(child action.Step) bool { return varies(&child) })
}

func plainPush(r *request) bool { return mayPush([]string{"*"}, r) }

// pin returns the attribute that ties a permit to the call. What is deployed or sent is expected to
// change from one run to the next. Elsewhere a file may say what is done, so its content counts.
func pin(r *request) attribute {
	switch r.Category {
	case action.Destructive, action.DatabaseMutation, action.IdentityAuthority, action.Payment, action.Web3Settlement, action.PolicyDegradation:
		return fingerprint
	}
	if r.Has(action.WeakensControl) || r.Has(action.Impersonation) || r.Has(action.Forced) {
		return fingerprint
	}
	return wholeCall
}

func permitFor(r *request, ruling *Ruling) string {
	var terms []string
	same := []attribute{system, operation, target, executable, subject, workspaceRoot}
	if !plainPush(r) {
		same = append(same, pin(r))
	}
	for _, a := range same {
		terms = append(terms, "context."+attributeNames[a]+" == "+quote(r.text(a)))
	}
	for _, a := range []attribute{params, traits, patterns} {
		members := r.members(a)
		for i := range members {
			members[i] = quote(members[i])
		}
		switch name, list := "context."+attributeNames[a], "["+strings.Join(members, ", ")+"]"; {
		case len(members) == 0:
			terms = append(terms, name+".isEmpty()")
		case a == params:
			terms = append(terms, name+" == "+list)
		default:
			terms = append(terms, list+".containsAll("+name+")")
		}
	}
	notes := ` @decision("warn")`
	if lifts := ruling.named(); len(lifts) > 0 {
		notes += " @lifts(" + quote(strings.Join(lifts, ", ")) + ")"
	}
	return fmt.Sprintf("%s\npermit (principal, action == Action::%q, resource) when {\n  %s\n};\n", notes, r.Category, strings.Join(terms, " &&\n  "))
}

func quote(text string) string { return string(cedar.String(text).MarshalCedar()) }
