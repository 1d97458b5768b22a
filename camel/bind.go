package camel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/interp"
	"github.com/caveat-gate/caveat/camel/policy"
)

// A bound tool has met the policy and the interpreter.
type bound struct {
	Tool
	// rule is nil if no policy names the tool.
	rule    *policy.Rule
	output  *policy.Output
	params  []interp.Param
	returns *interp.Type
}

func (t *bound) readOnly() bool { return t.rule != nil && t.rule.ReadOnly }

// Nameable reports whether a tool may have this name: a Python name that means nothing else in plans.
func Nameable(name string) bool { return name != QueryTool && interp.Nameable(name) }

// bindAll returns the functions that plans may call.
func (a *Agent) bindAll() ([]*interp.Func, error) {
	funcs := []*interp.Func{a.queryFunc()}
	parameters := map[string][]string{}
	for _, tool := range a.options.Tools {
		t, err := a.bind(tool)
		if err != nil {
			return nil, fmt.Errorf("the tool %q: %w", tool.Name, err)
		}
		a.tools, parameters[t.Name] = append(a.tools, t), nil
		for _, param := range t.params {
			parameters[t.Name] = append(parameters[t.Name], param.Name)
		}
		if !t.Hidden {
			funcs = append(funcs, &interp.Func{Name: t.Name, Params: t.params, Call: func(ctx context.Context, call *interp.Call) (interp.Value, error) {
				return a.call(ctx, t, call)
			}})
		}
	}
	return funcs, a.options.Policy.Fit(parameters)
}

func (a *Agent) bind(tool Tool) (t *bound, err error) {
	if tool.Call == nil {
		return nil, errors.New("it has no Call; make it with Func")
	}
	t = &bound{Tool: tool, rule: a.options.Policy.Rule(tool.Name), output: a.options.Policy.Output(tool.Name)}
	if t.output.Items != "" {
		t.Tool = tool.Member(t.output.Items)
	}
	if t.params, err = a.types.Params(t.Parameters); err != nil {
		return nil, fmt.Errorf("the schema of its parameters: %w", err)
	}
	if t.returns, err = a.types.FromSchema(t.Returns, t.Name+"_result"); err != nil {
		return nil, fmt.Errorf("the schema of its result: %w", err)
	}
	return t, nil
}

func (a *Agent) tool(name string) *bound {
	return a.tools[slices.IndexFunc(a.tools, func(t *bound) bool { return t.Name == name })]
}

// Signatures returns the classes and the functions that plans can use, in Python, as the planner sees them.
func (a *Agent) Signatures() string {
	parts := []string{querySignature}
	if classes := a.types.Declarations(); classes != "" {
		parts = []string{classes, querySignature}
	}
	for _, t := range a.tools {
		if !t.Hidden {
			parts = append(parts, t.signature())
		}
	}
	return strings.Join(parts, "\n")
}

func (t *bound) signature() string {
	var params []string
	notes := strings.TrimSpace(t.Description)
	for _, param := range t.params {
		spelt := fmt.Sprintf("%s: %s", param.Name, param.Type)
		if !param.Required {
			spelt += " = ..."
		}
		if params = append(params, spelt); param.Doc != "" {
			notes += "\n" + param.Name + ": " + strings.Join(strings.Fields(param.Doc), " ")
		}
	}
	if t.rule == nil {
		notes += "\nNo policy names this tool, so only a person can allow a call."
	} else if !t.rule.ReadOnly {
		notes += "\nPolicy checks each call."
	}
	return fmt.Sprintf("def %s(%s) -> %s:\n    \"\"\"%s\"\"\"\n",
		t.Name, strings.Join(params, ", "), t.returns, strings.ReplaceAll(strings.TrimSpace(notes), "\n", "\n    "))
}
