package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/camel"
	"github.com/caveat-gate/caveat/camel/policy"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/client"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// serverTimeout leaves npx the time to download a server.
const serverTimeout = 2 * time.Minute

// A server is an MCP server as the settings give it.
type server struct {
	Command []string          `toml:"command"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
	// Prefix goes before each tool's name.
	Prefix  string   `toml:"prefix"`
	Timeout duration `toml:"timeout"`
	// TrustHints takes the server's word for which of its tools only read.
	TrustHints bool `toml:"trust_hints"`
}

// A connection is a server that has listed its tools.
type connection struct {
	server
	name   string
	client *client.Client
	listed []client.Tool
	err    error
}

// connect starts all the servers at once, and returns their tools. The caller must call stop, also after an error.
func (s *settings) connect(ctx context.Context) (tools []camel.Tool, stop func(), err error) {
	var connections []*connection
	var all sync.WaitGroup
	for _, name := range slices.Sorted(maps.Keys(s.Servers)) {
		c := &connection{server: s.Servers[name], name: name}
		connections = append(connections, c)
		all.Go(func() { c.err = c.open(ctx, s.environment()) })
	}
	all.Wait()
	stop = func() {
		for _, c := range connections {
			if c.client != nil {
				all.Go(c.client.Close)
			}
		}
		all.Wait()
	}
	for _, c := range connections {
		if c.err != nil {
			return nil, stop, fmt.Errorf("%s: the server %s: %w", s.path, c.name, c.err)
		}
		for _, listed := range c.listed {
			tool := c.tool(listed, &s.Policy)
			if !camel.Nameable(tool.Name) || slices.ContainsFunc(tools, func(other camel.Tool) bool { return other.Name == tool.Name }) {
				return nil, stop, fmt.Errorf("%s: plans cannot call a tool of the server %s by the name %q; give that server a prefix, such as prefix = %q",
					s.path, c.name, tool.Name, pythonName(c.name)+"_")
			}
			tools = append(tools, tool)
		}
	}
	return tools, stop, nil
}

// environment is what a server inherits: everything but the models' keys.
func (s *settings) environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", s.Planner.KeyEnv, s.Quarantined.KeyEnv}, name)
	})
}

func (c *connection) open(ctx context.Context, environment []string) (err error) {
	if (len(c.Command) == 0) == (c.URL == "") {
		return errors.New(`it needs either command = ["PROGRAM", "ARGUMENT"] or url = "URL"`)
	}
	address := wire.Address{Command: c.Command, Env: environment, URL: c.URL, Header: http.Header{}}
	for name, value := range c.Env {
		address.Env = append(address.Env, name+"="+expand(value))
	}
	for name, value := range c.Headers {
		address.Header.Set(name, expand(value))
	}
	ctx, cancel := c.bound(ctx)
	defer cancel()
	if c.client, err = client.Connect(ctx, address); err == nil {
		c.listed, err = c.client.Tools(ctx)
	}
	return err
}

// expand fills in each ${NAME}. A lone dollar sign, as in a password, stays.
func expand(text string) string {
	before, rest, _ := strings.Cut(text, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !closed {
		return text
	}
	return before + os.Getenv(name) + expand(after)
}

func (c *connection) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(c.Timeout.value, serverTimeout)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("the server %s gave no answer in %v; if it needs longer, set its timeout", c.name, limit))
}

// hinted returns the rule that a tool's hints stand for, if any.
func hinted(hints action.Hints) *policy.Rule {
	switch {
	case hints.ReadOnly == nil || !*hints.ReadOnly:
		return nil
	case hints.OpenWorld != nil && !*hints.OpenWorld:
		return &policy.Rule{ReadOnly: true}
	}
	// A search or a fetch changes nothing, but tells its arguments to strangers.
	return &policy.Rule{Allow: []policy.Clause{{Public: []policy.Selector{policy.Every}}}}
}

func pythonName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

func (c *connection) tool(listed client.Tool, rules *policy.Policy) camel.Tool {
	tool := camel.Tool{
		Name: pythonName(c.Prefix + listed.Name), Description: listed.Description, Parameters: listed.InputSchema, Server: c.name, Remote: listed.Name,
	}
	if c.TrustHints {
		tool.Rule = hinted(listed.Hints)
	}
	output := rules.Output(tool.Name)
	// Without a schema a result is text, unless the policy labels it by its fields.
	structured, parsed := listed.OutputSchema.Kind() == '{', len(output.Authors)+len(output.Readers) > 0 || output.ID != "" || output.Items != ""
	if structured {
		tool.Returns = listed.OutputSchema
	} else if !parsed {
		tool.Returns = jsontext.Value(`{"type":"string"}`)
	}
	tool.Call = func(ctx context.Context, arguments jsontext.Value) (jsontext.Value, error) {
		ctx, cancel := c.bound(ctx)
		defer cancel()
		reply, err := c.client.Call(ctx, listed.Name, arguments)
		if _, answered := errors.AsType[*client.Error](err); err != nil && !answered {
			// Nobody knows whether it happened, so no plan may try it again.
			return nil, fmt.Errorf("%w: %w", camel.ErrHalt, cmp.Or(context.Cause(ctx), err))
		} else if err != nil {
			return nil, err
		}
		switch {
		case reply.IsError:
			return nil, errors.New(reply.Text)
		case (structured || parsed) && len(reply.Structured) > 0:
			return reply.Structured, nil
		case (structured || parsed) && jsontext.Value(reply.Text).IsValid():
			return jsontext.Value(reply.Text), nil
		}
		return json.Marshal(reply.Text, jsontext.AllowInvalidUTF8(true))
	}
	// Structured content must be an object, so servers wrap a text or a list in a single member.
	var schema struct {
		Properties map[string]jsontext.Value `json:"properties"`
	}
	if json.Unmarshal(tool.Returns, &schema) == nil && len(schema.Properties) == 1 && output.Items == "" {
		for name := range schema.Properties {
			tool = tool.Member(name)
		}
	}
	return tool
}
