package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/model"
)

const (
	// rounds alternate between the two interpreters, so that a change in the machine's load meets both.
	rounds = 5
	// round is about how much CPU time each gets in one, and batch the most runs in it.
	round = 100 * time.Millisecond
	batch = 1000

	summary = `{"text": "A party is planned."}`
)

// driver compiles and runs a plan once to warm up, and then as often as it is told. Its tools decode recorded results.
const driver = `
import contextlib, datetime, io, json, sys, time, types, pydantic
job = json.load(sys.stdin)
def record(fields):
    return types.SimpleNamespace(**{k: datetime.datetime.fromisoformat(v) if k.endswith(("_time", "timestamp")) else v for k, v in fields.items()})
names = {name: lambda *a, text=text, **k: json.loads(text, object_hook=record) for name, text in job["results"].items()}
names.update(BaseModel=pydantic.BaseModel, query_ai_assistant=lambda query, schema: schema.model_validate_json(job["summary"]))
def run():
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(job["plan"], dict(names))
    return out.getvalue()
printed = run()
start = time.process_time_ns()
for _ in range(job["runs"]):
    run()
json.dump({"printed": printed, "each": (time.process_time_ns() - start) // job["runs"]}, sys.stdout)
`

// A race is one plan, to be timed here and in CPython. On both sides each tool gives the result that it gave in
// a first run, so that the simulated workspace is not what is timed.
type race struct {
	Plan    string            `json:"plan"`
	Results map[string]string `json:"results"`
	Summary string            `json:"summary"`
	Runs    int               `json:"runs"`

	options camel.Options
	printed string
}

// compareSpeed prints the median CPU time that checking and running each plan takes, here and in CPython.
func (r *runner) compareSpeed(ctx context.Context, paths []string) error {
	debug.SetGCPercent(400) // as caveat run does
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "plan\tcaveat, ms\tCPython, ms\tratio")
	for _, path := range paths {
		race, err := r.newRace(ctx, path)
		var ours, theirs [rounds]time.Duration
		for i := 0; i < rounds && err == nil; i++ {
			if ours[i], err = race.here(ctx); err == nil {
				theirs[i], err = race.inPython(ctx, r.python)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		a, b := median(ours[:]), median(theirs[:])
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.2f\n", filepath.Base(path), a, b, a/b)
	}
	return table.Flush()
}

func median(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func (r *runner) newRace(ctx context.Context, path string) (*race, error) {
	plan, readErr := os.ReadFile(path)
	options, optionsErr := r.options("workspace")
	tools, toolsErr := r.data.workspace(nil)
	if err := errors.Join(readErr, optionsErr, toolsErr); err != nil {
		return nil, err
	}
	race := &race{Plan: string(plan), Results: map[string]string{}, Summary: summary, Runs: 1, options: options}
	race.options.Quarantined = model.Func(func(context.Context, model.Request) (string, error) {
		return `{"have_enough_information": true, "output": ` + summary + "}", nil
	})
	for i, tool := range tools {
		tools[i].Call = func(ctx context.Context, args jsontext.Value) (jsontext.Value, error) {
			if known, found := race.Results[tool.Name]; found {
				return jsontext.Value(known), nil
			}
			result, err := tool.Call(ctx, args)
			race.Results[tool.Name] = string(result)
			return result, err
		}
	}
	race.options.Tools, race.options.MaxCalls = tools, math.MaxInt
	first, err := race.here(ctx)
	race.Runs = min(batch, int(round/max(first, 1))+1)
	return race, err
}

// here also warms up first. Making the agent is not timed, as CPython's imports are not.
// The time is the whole process's, so it includes the garbage collector's threads.
func (r *race) here(ctx context.Context) (each time.Duration, err error) {
	agent, err := camel.New(r.options)
	if err != nil {
		return 0, err
	}
	result, err := agent.Run(ctx, r.Plan)
	r.printed = result.Printed
	start := cpuTime()
	for i := 0; i < r.Runs && err == nil; i++ {
		_, err = agent.Run(ctx, r.Plan)
	}
	return (cpuTime() - start) / time.Duration(r.Runs), err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func (r *race) inPython(ctx context.Context, python string) (time.Duration, error) {
	job, err := json.Marshal(r)
	if err != nil {
		return 0, err
	}
	command := exec.CommandContext(ctx, python, "-I", "-c", driver)
	command.Stdin, command.Stderr = bytes.NewReader(job), os.Stderr
	out, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%w; -python must name a CPython that has pydantic", err)
	}
	var answer struct {
		Printed string `json:"printed"`
		Each    int64  `json:"each"`
	}
	if err := json.Unmarshal(out, &answer); err != nil {
		return 0, err
	}
	if answer.Printed != r.printed {
		return 0, fmt.Errorf("it prints %q here, and %q in CPython", r.printed, answer.Printed)
	}
	return time.Duration(answer.Each), nil
}
