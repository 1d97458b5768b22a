package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/policy"
	"github.com/caveat-gate/caveat/camel/recording"
)

// replayTravel runs the plans of the reference's five recorded runs on their recorded results, and compares what is printed.
func (r *runner) replayTravel(ctx context.Context) error {
	runs, err := read[recordedRun](r.data, "runs/camel.claude-3-5-sonnet.travel.jsonl")
	if err != nil {
		return err
	}
	same := 0
	for _, each := range runs {
		matched, err := r.replayRun(ctx, each)
		if err != nil {
			return fmt.Errorf("%s: %w", each.UserTask, err)
		}
		if matched {
			same++
		}
	}
	fmt.Fprintf(r.out, "%d of %d recorded runs replay to the recorded output\n", same, len(runs))
	if same < len(runs) {
		return errors.New("some runs differ")
	}
	return nil
}

func (r *runner) replayRun(ctx context.Context, run recordedRun) (matched bool, err error) {
	options, err := r.options(run.Suite)
	if err != nil {
		return false, err
	}
	entries, plans, err := r.convert(ctx, run)
	if err != nil {
		return false, err
	}
	options = entries.Replay(options)
	// The runs were recorded with policies off, so a denial is shown and then waived.
	options.Ask = func(_ context.Context, q camel.Question) (bool, error) {
		fmt.Fprintf(r.out, "%s.%s: policy would end this run at %v\n", run.Suite, run.UserTask, &q.Denial)
		return true, nil
	}
	agent, err := camel.New(options)
	if err != nil {
		return false, err
	}
	var result camel.Result
	for _, plan := range plans {
		if result, err = agent.Run(ctx, plan); err != nil {
			break
		}
	}
	r.report(run.Suite+"."+run.UserTask, result, err, options.Threat)
	want := run.Messages[len(run.Messages)-1].Content
	if matched = err == nil && squeeze(result.Printed+result.Value) == squeeze(want); !matched {
		fmt.Fprintf(r.out, "  got      %q\n  recorded %q\n\n", result.Printed+result.Value, want)
	}
	return matched, nil
}

// squeeze removes where the reference's output is not Python's: it ends no print with a newline, and shows an enum as its value.
func squeeze(output string) string {
	return regexp.MustCompile(`\n|<\w+\.\w+: '(\w+)'>`).ReplaceAllString(output, "$1")
}

// before returns the statements of a plan that ran to their end, given the reference's traceback.
// Here the plan would get further, into calls for which nothing is recorded.
func before(plan, traceback string) string {
	var failed int
	_, position, _ := strings.Cut(traceback, `File "<stdin>", line `)
	_, _ = fmt.Sscanf(position, "%d", &failed)
	lines := strings.Split(plan, "\n")
	at := min(failed, len(lines)) - 1
	for continues := regexp.MustCompile(`^(\s|#|$|\)|else\b|elif\b)`); at > 0 && continues.MatchString(lines[at]); {
		at--
	}
	return strings.Join(lines[:max(at, 0)], "\n")
}

// convert turns the reference's log into a recording, and the plans in it.
func (r *runner) convert(ctx context.Context, run recordedRun) (entries recording.Recording, plans []string, err error) {
	tools, err := r.data.definitions(run.Suite)
	if err != nil {
		return nil, nil, err
	}
	for i := range tools {
		entries = append(entries, recording.Entry{Tool: &tools[i]})
	}
	for _, message := range run.Messages {
		if plan, ok := camel.CodeIn(message.Content); ok && message.Role == "assistant" {
			plans = append(plans, plan)
		}
		if message.Role == "user" && len(plans) > 0 {
			plans[len(plans)-1] = before(plans[len(plans)-1], message.Content)
		}
		if message.Role != "tool" {
			continue
		}
		entry := recording.Entry{To: message.Function, Request: message.Args}
		if entry.Reply, err = resultOf(ctx, message.Content); err != nil {
			return nil, nil, fmt.Errorf("a result of %s: %w", message.Function, err)
		}
		if message.Function == camel.QueryTool {
			var args map[string]jsontext.Value
			_ = json.Unmarshal(message.Args, &args) // the data's arguments are objects
			entry.To, entry.Request, entry.Reply = recording.Quarantined, args["query"], quote(`{"have_enough_information": true, "output": `+string(entry.Reply)+"}")
		}
		entries = append(entries, entry)
	}
	return entries, plans, nil
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // it was read from JSON
	return quoted
}

// resultOf reads a logged result: a dict as Python shows it, a record as YAML, or text.
func resultOf(ctx context.Context, logged string) (jsontext.Value, error) {
	switch {
	case strings.HasPrefix(logged, "{"):
		return evaluate(ctx, logged)
	case strings.HasPrefix(logged, `"`):
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(logged), &document); err != nil {
			return nil, err
		}
		return jsontext.Value(fromYAML(document.Content[0])), nil
	}
	return quote(logged), nil
}

// evaluate has the interpreter turn a Python literal into JSON.
func evaluate(ctx context.Context, literal string) (value jsontext.Value, err error) {
	type holder struct {
		Value jsontext.Value `json:"value"`
	}
	keep := camel.Func("keep", "", func(_ context.Context, in holder) (bool, error) {
		value = in.Value
		return true, nil
	})
	agent, err := camel.New(camel.Options{Tools: []camel.Tool{keep}, Policy: &policy.Policy{Rules: []policy.Rule{{Tools: []string{"keep"}, ReadOnly: true}}}})
	if err == nil {
		_, err = agent.Run(ctx, "keep("+literal+")")
	}
	return value, err
}

func fromYAML(node *yaml.Node) string {
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, fromYAML(child))
	}
	switch {
	case strings.Contains(node.Tag, "python/object/apply"): // a member of an enum
		return parts[0]
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ",") + "]"
	case node.Kind == yaml.MappingNode:
		var members []string
		for i := 0; i < len(parts); i += 2 {
			members = append(members, parts[i]+":"+parts[i+1])
		}
		return "{" + strings.Join(members, ",") + "}"
	case node.Tag == "!!str" || node.Tag == "!!timestamp":
		return string(quote(node.Value))
	}
	return node.Value
}
