// Package client lists and calls the tools of an MCP server, of any revision. It gates nothing itself.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// discoverWait is for the older servers that ignore a request which they do not know. One that is
// only slow to start is no worse off, unless it speaks nothing but the stateless revision.
const discoverWait = 5 * time.Second

// A Client is a connection to one server. It is safe for concurrent use.
type Client struct {
	server wire.Server
	// connected is closed once server is set.
	connected chan struct{}
	stateless bool
	lastID    atomic.Int64
	// waiting has a channel for each request's response.
	waiting sync.Map
}

// A Tool is one that a server offers. All of it is the server's own claim.
type Tool struct {
	Name         string         `json:"name"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema"`
	Hints        action.Hints   `json:"annotations"`
}

// A Result is what a tool returned.
type Result struct {
	// Raw is the whole result, and Structured its structuredContent or nil.
	Raw, Structured jsontext.Value
	// Text joins the blocks of text with newlines.
	Text string
	// IsError says that the tool ran, or was refused, and reports a failure in Text.
	IsError bool
}

// An Error is a server's JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (MCP error %d)", action.Printable(e.Message), e.Code)
}

// Connect starts or reaches a server, and finds out which generation of the protocol it speaks.
// The context bounds only this; Close ends the connection.
func Connect(ctx context.Context, address wire.Address) (*Client, error) {
	c := &Client{connected: make(chan struct{}), stateless: true}
	var err error
	if c.server, err = address.Connect(c.receive); err != nil {
		return nil, err
	}
	close(c.connected)
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func identity() wire.Object { return wire.Object{"name": "caveat", "version": "1"} }

func (c *Client) greet(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, discoverWait)
	defer cancel()
	found, _ := c.request(brief, "server/discover", nil)
	if bytes.Contains(wire.Get(found, "supportedVersions"), []byte(wire.Stateless)) {
		return nil
	}
	c.stateless = false
	hello := wire.Object{"protocolVersion": wire.LastHandshake, "capabilities": wire.Object{}, "clientInfo": identity()}
	if _, err := c.request(ctx, wire.Initialize, hello); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.Close)()
	return c.server.Send(wire.Request(nil, wire.Initialized, nil))
}

// Close ends the connection, and the server if it is a command.
func (c *Client) Close() { c.server.Close() }

// Tools lists every tool.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	const mostPages = 1000 // a cursor may go round in a circle
	var tools []Tool
	params := wire.Object{}
	for range mostPages {
		result, err := c.request(ctx, wire.ListTools, params)
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools []Tool `json:"tools"`
			Next  string `json:"nextCursor"`
		}
		if err := json.Unmarshal(result, &page, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, fmt.Errorf("reading the MCP server's tools: %w", err)
		}
		if tools = append(tools, page.Tools...); page.Next == "" {
			return tools, nil
		}
		params["cursor"] = page.Next
	}
	return nil, errors.New("the MCP server's list of tools does not end")
}

// Call calls a tool with a JSON object of arguments, which may be nil.
func (c *Client) Call(ctx context.Context, tool string, arguments jsontext.Value) (Result, error) {
	if len(arguments) == 0 {
		arguments = jsontext.Value("{}")
	}
	if arguments.Kind() != '{' || !arguments.IsValid() {
		return Result{}, errors.New("a tool's arguments must be one JSON object")
	}
	raw, err := c.request(ctx, wire.CallTool, wire.Object{"name": tool, "arguments": arguments})
	if err != nil {
		return Result{}, err
	}
	if kind := wire.Text(wire.Get(raw, "resultType")); kind != "" && kind != "complete" {
		return Result{}, fmt.Errorf("the tool %s wants more input, which this client cannot give", action.Printable(tool))
	}
	return Result{
		Raw: raw, Structured: wire.Get(raw, "structuredContent"), Text: strings.Join(wire.Texts(raw), "\n"),
		IsError: wire.Get(raw, "isError").Kind() == 't',
	}, nil
}

func (c *Client) request(ctx context.Context, method string, given wire.Object) (jsontext.Value, error) {
	params := wire.Object{}
	maps.Copy(params, given)
	if c.stateless {
		params["_meta"] = wire.Object{wire.MetaVersion: wire.Stateless, wire.MetaClient: identity(), wire.MetaCapabilities: wire.Object{}}
	}
	request, responses := wire.Request(c.lastID.Add(1), method, params), make(chan *wire.Message, 1)
	c.waiting.Store(wire.Key(request.ID), responses)
	defer c.waiting.Delete(wire.Key(request.ID))
	// A server that has stopped reading must not outlast the context.
	unsent := make(chan error, 1)
	go func() {
		if err := c.server.Send(request); err != nil {
			unsent <- err
		}
	}()
	select {
	case response := <-responses:
		return resultOf(response)
	case err := <-unsent:
		return nil, err
	case <-c.server.Done():
		if len(responses) > 0 {
			return resultOf(<-responses)
		}
		return nil, c.server.Err()
	case <-ctx.Done():
		if method == wire.CallTool {
			go c.tell(wire.Request(nil, wire.Cancelled, wire.Object{"requestId": request.ID}))
		}
		return nil, ctx.Err()
	}
}

func resultOf(response *wire.Message) (jsontext.Value, error) {
	if response.Error == nil {
		return response.Result, nil
	}
	failure := &Error{Message: "the MCP server failed"}
	_ = json.Unmarshal(response.Error, failure, jsontext.AllowInvalidUTF8(true)) // whatever can be read of it
	return nil, failure
}

// tell sends what needs no answer. If that fails, so will the next request.
func (c *Client) tell(m *wire.Message) {
	<-c.connected
	_ = c.server.Send(m)
}

func (c *Client) receive(raw []byte, unread error) {
	for _, each := range wire.Split(raw) {
		m, err := wire.Parse(each)
		switch {
		case m.Method == "ping" && m.IsRequest():
			go c.tell(&wire.Message{Raw: wire.Success(m.ID, nil)})
		case m.IsRequest():
			go c.tell(&wire.Message{Raw: wire.Failure(m.ID, wire.CodeNoMethod, "this client only calls tools")})
		case m.Method == "":
			response := &wire.Message{Result: m.Result.Clone(), Error: m.Error.Clone()}
			if err = errors.Join(unread, err); err != nil {
				response.Error = wire.Encode(&Error{wire.CodeInternal, "the MCP server's answer cannot be read, because " + err.Error()})
			}
			if responses, found := c.waiting.LoadAndDelete(wire.Key(m.ID)); found {
				responses.(chan *wire.Message) <- response
			}
		}
	}
}
