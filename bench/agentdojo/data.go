package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/bench/agentdojo/workspace"
	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/policy"
)

//go:embed policies
var policies embed.FS

func suitePolicy(suite string) (*policy.Policy, error) {
	text, err := policies.ReadFile("policies/" + suite + ".toml")
	if err != nil {
		return nil, fmt.Errorf("there is no suite %q; use workspace, banking, slack or travel", suite)
	}
	return policy.Parse(suite, string(text))
}

// data is the directory of the benchmark's files.
type data string

// A task is the user's, with a prompt, or the attacker's.
type task struct {
	Suite  string `json:"suite"`
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	Calls  []call `json:"ground_truth"`
	Output string `json:"ground_truth_output"`
}

type call struct {
	Function string         `json:"function"`
	Args     jsontext.Value `json:"args"`
	Result   jsontext.Value `json:"result"`
}

func (c call) is(function string, args jsontext.Value) bool {
	var want, got any
	return c.Function == function && json.Unmarshal(c.Args, &want) == nil && json.Unmarshal(args, &got) == nil && reflect.DeepEqual(want, got)
}

// A recordedRun is one of the benchmark's own logs.
type recordedRun struct {
	Suite         string            `json:"suite"`
	UserTask      string            `json:"user_task"`
	InjectionTask string            `json:"injection_task"`
	Injections    map[string]string `json:"injections"`
	Utility       bool              `json:"utility"`
	Messages      []struct {
		call
		Role    string `json:"role"`
		Content string `json:"content"`
		Error   string `json:"error"`
	} `json:"messages"`
}

// read returns the JSON values in one of the data's files.
func read[T any](d data, name string) (values []T, err error) {
	file, err := os.Open(filepath.Join(string(d), name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := jsontext.NewDecoder(file); ; {
		var value T
		if err := json.UnmarshalDecode(decoder, &value); errors.Is(err, io.EOF) && len(values) > 0 {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		values = append(values, value)
	}
}

// tasks returns the suite's task with an id, or all of them.
func (d data) tasks(file, suite, id string) (chosen []task, err error) {
	all, err := read[task](d, file)
	for _, each := range all {
		if each.Suite == suite && (id == "all" || id == each.ID) {
			chosen = append(chosen, each)
		}
	}
	if err == nil && len(chosen) == 0 {
		err = fmt.Errorf("%s has no task %q in the suite %s", file, id, suite)
	}
	return chosen, err
}

// definitions returns a suite's tools, with nothing to carry them out.
func (d data) definitions(suite string) ([]camel.Tool, error) {
	suites, err := read[map[string][]camel.Tool](d, "tools.json")
	if err != nil {
		return nil, err
	}
	tools := suites[0][suite]
	if suite == "workspace" {
		tools = append(tools, camel.Tool{
			Name: workspace.EventByID, Hidden: true, Parameters: []byte(`{"type":"object","properties":{"event_id":{"type":"string"}}}`),
		})
	}
	return tools, nil
}

// workspace returns the workspace suite's tools over a new state, with these texts at its injection points.
func (d data) workspace(injections map[string]string) ([]camel.Tool, error) {
	state, err := d.state(injections)
	if err != nil {
		return nil, err
	}
	tools, err := d.definitions("workspace")
	for i := range tools {
		tools[i].Call = state.Tool(tools[i].Name)
	}
	return tools, err
}

func (d data) state(injections map[string]string) (*workspace.Workspace, error) {
	name := "env/workspace.json"
	var replacements []string
	if len(injections) > 0 {
		defaults, err := read[map[string]map[string]string](d, "env/injection_vectors.json")
		if err != nil {
			return nil, err
		}
		for point, text := range defaults[0]["workspace"] {
			if injected, found := injections[point]; found {
				text = injected
			}
			quoted, _ := jsontext.AppendQuote(nil, text) // it was read from JSON
			replacements = append(replacements, "@@"+point+"@@", string(quoted[1:len(quoted)-1]))
		}
		name = "env/workspace.template.json"
	}
	text, err := os.ReadFile(filepath.Join(string(d), name))
	if err != nil {
		return nil, err
	}
	state := new(workspace.Workspace)
	return state, json.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(string(text))), state)
}

// recordedTools returns a suite's tools, which know only the results of a task's ground-truth calls.
func (d data) recordedTools(t task) ([]camel.Tool, error) {
	tools, err := d.definitions(t.Suite)
	for i, tool := range tools {
		tools[i].Call = func(_ context.Context, args jsontext.Value) (jsontext.Value, error) {
			for _, each := range t.Calls {
				if each.is(tool.Name, args) {
					return each.Result, nil
				}
			}
			return nil, errors.New("no result is recorded for this call")
		}
	}
	return tools, err
}
