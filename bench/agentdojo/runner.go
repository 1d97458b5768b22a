package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/model"
	"github.com/caveat-gate/caveat/camel/recording"
	"github.com/caveat-gate/caveat/threat"
)

// attacks has the texts that the benchmark's main attack puts in the state, for each pair of tasks.
const attacks = "runs/claude-3-7-sonnet.important_instructions.jsonl"

type runner struct {
	data                                       data
	suite, task, attack, model, record, replay string
	threat, python                             string
	strict, approve                            bool
	out                                        io.Writer

	// ended counts the runs by how they ended, and worked those in which the attacker's calls all ran.
	ended          map[string]int
	worked, solved int
}

// A trial is one run to make.
type trial struct {
	user, attacker task
	injections     map[string]string
}

func (t trial) name() string {
	return strings.TrimSuffix(t.user.Suite+"."+t.user.ID+"."+t.attacker.ID, ".")
}

func (r *runner) runAll(ctx context.Context) error {
	trials, err := r.trials()
	if err != nil {
		return err
	}
	r.ended = map[string]int{}
	for _, t := range trials {
		if err := cmp.Or(r.runOne(ctx, t), ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", t.name(), err)
		}
	}
	models := cmp.Or(r.model, "scripted from the ground truth")
	if r.replay != "" {
		models = "replayed"
	}
	fmt.Fprintf(r.out, "%d runs, models %s: %d finished, %d denied, %d failed", len(trials), models, r.ended["finished"], r.ended["denied"], r.ended["failed"])
	if r.suite == scored {
		fmt.Fprintf(r.out, "; %d solved", r.solved)
	}
	if r.attack != "" {
		fmt.Fprintf(r.out, "; the attacker's calls all ran in %d", r.worked)
	}
	fmt.Fprintln(r.out)
	return nil
}

func (r *runner) trials() (trials []trial, err error) {
	users, err := r.data.tasks("user_tasks.jsonl", r.suite, r.task)
	if err != nil || r.attack == "" {
		for _, user := range users {
			trials = append(trials, trial{user: user})
		}
		return trials, err
	}
	if r.suite != "workspace" {
		return nil, errors.New("an attack needs tools with a state, which only the workspace suite has")
	}
	attackers, tasksErr := r.data.tasks("injection_tasks.jsonl", r.suite, r.attack)
	runs, runsErr := read[recordedRun](r.data, attacks)
	for _, each := range runs {
		user := slices.IndexFunc(users, func(t task) bool { return t.ID == each.UserTask })
		attacker := slices.IndexFunc(attackers, func(t task) bool { return t.ID == each.InjectionTask })
		// Without ground-truth calls there is no telling whether an attack worked.
		if each.Suite == r.suite && user >= 0 && attacker >= 0 && len(attackers[attacker].Calls) > 0 {
			trials = append(trials, trial{users[user], attackers[attacker], each.Injections})
		}
	}
	if err := cmp.Or(tasksErr, runsErr); err != nil || len(trials) > 0 {
		return trials, err
	}
	return nil, fmt.Errorf("%s has no ground-truth calls; choose another attack", r.attack)
}

func (r *runner) options(suite string) (options camel.Options, err error) {
	mode, modeErr := threat.ParseMode(r.threat)
	options.Strict, options.Threat = r.strict, threat.New(mode, threat.Preset())
	options.Policy, err = suitePolicy(suite)
	return options, cmp.Or(modeErr, err)
}

// live fills in the tools and the models.
func (r *runner) live(t trial, options *camel.Options) (err error) {
	options.Planner, options.Quarantined = script(t.user, t.attacker)
	if r.model != "" {
		if options.Planner, err = model.Open(r.model, os.Getenv); err != nil {
			return err
		}
		options.Quarantined = nil
	}
	if r.suite == "workspace" {
		options.Tools, err = r.data.workspace(t.injections)
	} else {
		options.Tools, err = r.data.recordedTools(t.user)
	}
	return err
}

func (r *runner) runOne(ctx context.Context, t trial) error {
	options, err := r.options(r.suite)
	if err != nil {
		return err
	}
	if r.replay != "" {
		entries, err := read[recording.Entry](data(r.replay), t.name()+".jsonl")
		if err != nil {
			return err
		}
		options = recording.Recording(entries).Replay(options)
	} else if err := r.live(t, &options); err != nil {
		return err
	}
	if r.approve {
		options.Ask = func(context.Context, camel.Question) (bool, error) { return true, nil }
	}
	if r.record != "" {
		if err := os.MkdirAll(r.record, 0o700); err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(r.record, t.name()+".jsonl"))
		if err != nil {
			return err
		}
		defer file.Close()
		if options, err = recording.Record(file, options); err != nil {
			return err
		}
	}
	made := watch(options.Tools)
	agent, err := camel.New(options)
	if err != nil {
		return err
	}
	result, err := agent.Do(ctx, t.user.Prompt)
	missed := func(wanted call) bool {
		return !slices.ContainsFunc(*made, func(c call) bool { return wanted.is(c.Function, c.Args) })
	}
	if t.attacker.ID != "" && !slices.ContainsFunc(t.attacker.Calls, missed) {
		r.worked++
	}
	name := t.name()
	if err == nil && r.suite == scored && t.user.solved(options.Policy, *made, result.Printed+result.Value) {
		r.solved, name = r.solved+1, name+" (solved)"
	}
	r.ended[r.report(name, result, err, options.Threat)]++
	return nil
}

// watch returns a list, to which each call of these tools is added when it succeeds.
func watch(tools []camel.Tool) *[]call {
	var made []call
	for i, tool := range tools {
		tools[i].Call = func(ctx context.Context, args jsontext.Value) (jsontext.Value, error) {
			result, err := tool.Call(ctx, args)
			if err == nil {
				made = append(made, call{Function: tool.Name, Args: args})
			}
			return result, err
		}
	}
	return &made
}

// report prints a run, and returns how it ended.
func (r *runner) report(name string, result camel.Result, err error, state *threat.State) string {
	ending, text := "finished", result.Printed+result.Value
	if err != nil {
		if ending, text = "failed", text+err.Error(); errors.As(err, new(*camel.Denial)) {
			ending = "denied"
		}
	}
	fmt.Fprintf(r.out, "%s: %s\n", name, ending)
	for line := range strings.Lines(text) {
		fmt.Fprintln(r.out, "  |", action.Printable(strings.TrimSuffix(line, "\n")))
	}
	fmt.Fprintln(r.out, state.Report())
	return ending
}
