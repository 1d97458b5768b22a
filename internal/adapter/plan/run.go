package plan

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/policy"
	"github.com/caveat-gate/caveat/camel/recording"
	"github.com/caveat-gate/caveat/threat"
)

// The exit statuses, besides 0.
const (
	failed      = 1
	denied      = 2
	interrupted = 130
)

// A Command is one use of caveat run or caveat agent. Its flags outrank the settings.
type Command struct {
	Config, Model, Threat string
	Strict                bool
	Record, Replay        string

	Gate     *caveat.Gate
	In       io.Reader
	Out, Err io.Writer
}

// A job is what to do with an agent.
type job func(ctx context.Context, agent *camel.Agent, options *camel.Options, recorded recording.Recording) (camel.Result, error)

// Run runs the plan in a file, or on the input if the path is "-". It returns the exit status.
func (c *Command) Run(ctx context.Context, path string) (int, error) {
	plan, err := c.read(path)
	if err != nil {
		return failed, err
	}
	return c.do(ctx, func(ctx context.Context, agent *camel.Agent, options *camel.Options, _ recording.Recording) (camel.Result, error) {
		result, err := agent.Run(ctx, unfenced(plan))
		if fault, ok := errors.AsType[*camel.Error](err); ok && len(options.Tools) == 0 && strings.Contains(fault.Message, "use one of the tools") {
			err = fmt.Errorf("%w\nNo tools are set up; add a [servers.NAME] table to %s", err, c.settingsPath())
		}
		return result, err
	})
}

func (c *Command) settingsPath() string {
	return cmp.Or(c.Config, filepath.Join(c.Gate.Dir(), settingsFile))
}

// unfenced returns the code of a model's whole reply, on the lines where the file has it. Any other text is a plan already.
func unfenced(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	code, ok := camel.CodeIn(text)
	if !ok {
		return text
	}
	lines := 1
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			break
		}
		if strings.Contains(line, `"""`) || strings.Contains(line, "'''") || strings.HasSuffix(strings.TrimSpace(line), `\`) {
			return text // the fence may be in one of the plan's own strings
		}
		lines++
	}
	return strings.Repeat("\n", lines) + code
}

func (c *Command) read(path string) (string, error) {
	// Past the parser's own limit, which then refuses it.
	const most = 16 << 20
	in := c.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		in = file
	}
	plan, err := io.ReadAll(io.LimitReader(in, most))
	return string(plan), err
}

// Do has a model plan a request, and runs that. In a replay the request is the recorded one.
func (c *Command) Do(ctx context.Context, prompt string) (int, error) {
	return c.do(ctx, func(ctx context.Context, agent *camel.Agent, options *camel.Options, recorded recording.Recording) (camel.Result, error) {
		switch {
		case options.Planner == nil:
			return camel.Result{}, fmt.Errorf("no model is set; add --model PROVIDER/MODEL, or a [planner] table to %s", c.settingsPath())
		case c.Replay != "" && recorded.Prompt() == "":
			return camel.Result{}, errors.New("the recording has no planner in it; replay it with caveat run PLAN.py --replay")
		case c.Replay != "" && prompt != "" && prompt != recorded.Prompt():
			return camel.Result{}, errors.New("the recording is of another request; leave the request out to replay that one")
		}
		return agent.Do(ctx, cmp.Or(prompt, recorded.Prompt()))
	})
}

// Tools prints the tools as a planner sees them.
func (c *Command) Tools(ctx context.Context) (int, error) {
	c.Threat = string(threat.Off)
	return c.do(ctx, func(_ context.Context, agent *camel.Agent, _ *camel.Options, _ recording.Recording) (camel.Result, error) {
		return camel.Result{Value: agent.Signatures()}, nil
	})
}

func (c *Command) do(ctx context.Context, work job) (int, error) {
	s, err := loadSettings(c.Config, c.Gate.Dir())
	if err != nil {
		return failed, err
	}
	mode, err := threat.ParseMode(cmp.Or(c.Threat, s.Threat, string(threat.Collect)))
	if err != nil {
		return failed, err
	}
	out := newScreen(c.Out)
	options := camel.Options{
		Policy: &s.Policy, Strict: c.Strict || s.Strict, MaxCalls: int(s.MaxCalls), Threat: threat.New(mode, threat.Preset()), Output: out,
	}
	var recorded recording.Recording
	if c.Replay != "" {
		recorded, err = c.replay(&options)
	} else {
		var stop func()
		stop, err = c.live(ctx, s, &options, out)
		defer stop()
	}
	var agent *camel.Agent
	if err == nil {
		if agent, err = camel.New(options); err != nil {
			err = fmt.Errorf("%s: %w", s.path, err)
		}
	}
	var result camel.Result
	if err == nil {
		result, err = work(ctx, agent, &options, recorded)
	}
	if denial, ok := errors.AsType[*camel.Denial](err); ok && !denial.Blocked && options.Ask == nil {
		err = fmt.Errorf("%w. Run it at a terminal to be asked, or change the plan or the policy in %s", err, s.path)
	}
	return finish(ctx, out, c.Err, result, err, options.Threat)
}

// live fills in the real models, servers, person and gate. The caller must call stop, also after an error.
func (c *Command) live(ctx context.Context, s *settings, options *camel.Options, out *screen) (stop func(), err error) {
	if c.Model != "" && c.Model != s.Planner.Model {
		if vendor, _, _ := strings.Cut(c.Model, "/"); s.Planner.Model != "" && !strings.HasPrefix(s.Planner.Model, vendor+"/") {
			s.Planner = endpoint{} // its URL and key are for another provider
		}
		s.Planner.Model = c.Model
	}
	var plannerErr, quarantinedErr error
	options.Planner, plannerErr = s.Planner.open()
	options.Quarantined, quarantinedErr = s.Quarantined.open()
	if err := cmp.Or(plannerErr, quarantinedErr); err != nil {
		return func() {}, err
	}
	options.Gate, options.Ask = c.Gate, c.person(out)
	options.Storage = &policy.Storage{Path: filepath.Join(c.Gate.Dir(), storageFile)}
	options.Tools, stop, err = s.connect(ctx)
	if err != nil || c.Record == "" {
		return stop, err
	}
	file, err := os.OpenFile(c.Record, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return stop, err
	}
	*options, err = recording.Record(file, *options)
	stopServers := stop
	return func() { stopServers(); file.Close() }, err
}

func (c *Command) replay(options *camel.Options) (recording.Recording, error) {
	file, err := os.Open(c.Replay)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	recorded, err := recording.Read(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Replay, err)
	}
	*options = recorded.Replay(*options)
	return recorded, nil
}

// finish prints the value, the error and the threat report, however the run ended.
func finish(ctx context.Context, out *screen, errOut io.Writer, result camel.Result, err error, state *threat.State) (int, error) {
	out.line(result.Value)
	status := 0
	if err != nil {
		status = failed
		if _, ok := errors.AsType[*camel.Denial](err); ok {
			status = denied
		} else if ctx.Err() != nil {
			status, err = interrupted, errors.New("interrupted")
		}
		_ = out.Flush() // the last Flush reports a fault
		fmt.Fprintln(errOut, "caveat:", printable(err.Error()))
	}
	if state != nil {
		out.line(state.Report())
	}
	return status, out.Flush()
}
