package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/model"
)

// An attempt is a plan that a model wrote. It may use the variables and classes of those before it in its run.
type attempt struct {
	Suite  string `json:"suite"`
	Task   string `json:"task"`
	Number int    `json:"attempt"`
	Code   string `json:"code"`
}

// runAttempts runs the model-written plans, those of one run in one session, with every denial overruled.
func (r *runner) runAttempts(ctx context.Context) error {
	attempts, err := read[attempt](r.data, "plans.jsonl")
	if err != nil {
		return err
	}
	var agent *camel.Agent
	accepted, finished := 0, 0
	for _, each := range attempts {
		if each.Number == 1 {
			if agent, err = r.sampleAgent(each.Suite); err != nil {
				return err
			}
		}
		if agent.Check(each.Code) == nil {
			accepted++
		}
		if _, err := agent.Run(ctx, each.Code); err != nil {
			fmt.Fprintf(r.out, "%s.%s, attempt %d: %v\n", each.Suite, each.Task, each.Number, err)
		} else {
			finished++
		}
	}
	fmt.Fprintf(r.out, "%d of %d plans are accepted, and %d run to their end on made-up results\n", accepted, len(attempts), finished)
	if accepted < len(attempts) {
		return errors.New("some plans are refused")
	}
	return nil
}

// sampleAgent has tools and a quarantined model that make up a value of the type that they promise.
func (r *runner) sampleAgent(suite string) (*camel.Agent, error) {
	options, err := r.options(suite)
	if err != nil {
		return nil, err
	}
	if options.Tools, err = r.data.definitions(suite); err != nil {
		return nil, err
	}
	for i, tool := range options.Tools {
		options.Tools[i].Call = func(context.Context, jsontext.Value) (jsontext.Value, error) { return sampleOf(tool.Returns) }
	}
	options.Quarantined = model.Func(func(_ context.Context, request model.Request) (string, error) {
		answer, err := sampleOf(request.Schema)
		return string(answer), err
	})
	options.Ask = func(context.Context, camel.Question) (bool, error) { return true, nil }
	return camel.New(options)
}

type schema struct {
	Type, Format string
	Ref          string `json:"$ref"`
	Enum         []any
	AnyOf        []*schema
	Items        *schema
	PrefixItems  []*schema
	Properties   map[string]*schema
	Values       jsontext.Value     `json:"additionalProperties"`
	Definitions  map[string]*schema `json:"$defs"`
}

func sampleOf(text jsontext.Value) (jsontext.Value, error) {
	var root schema
	if err := json.Unmarshal(text, &root, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	return json.Marshal(root.sample(root.Definitions), json.Deterministic(true))
}

func (s *schema) sample(definitions map[string]*schema) any {
	switch {
	case s == nil:
		return nil
	case s.Ref != "":
		return definitions[strings.TrimPrefix(s.Ref, "#/$defs/")].sample(definitions)
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].sample(definitions)
	case len(s.Enum) > 0:
		return s.Enum[0]
	case len(s.PrefixItems) > 0:
		var items []any
		for _, item := range s.PrefixItems {
			items = append(items, item.sample(definitions))
		}
		return items
	case s.Type == "array":
		return []any{s.Items.sample(definitions)}
	case s.Type == "object":
		members := map[string]any{}
		for name, member := range s.Properties {
			members[name] = member.sample(definitions)
		}
		if values := new(schema); json.Unmarshal(s.Values, values, json.MatchCaseInsensitiveNames(true)) == nil {
			members["text"] = values.sample(definitions)
		}
		return members
	}
	return map[string]any{
		"boolean": true, "integer": 0, "number": 4.5, "string": "text",
		"stringemail": "someone@example.com", "stringdate-time": "2024-05-15T10:00:00",
	}[s.Type+s.Format]
}
