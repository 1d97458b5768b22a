package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/client"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// TestMain lets the test binary stand as a server's command.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "serve" {
		_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	m.Run()
}

// newServer returns a server of the official SDK, with one tool to a page.
func newServer() *sdk.Server {
	type words struct {
		Text string `json:"text"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 1})
	schema := wire.Object{"type": "object", "properties": wire.Object{"text": wire.Object{"type": "string", "x-mcp-header": "Text"}}}
	sdk.AddTool(server, &sdk.Tool{Name: "echo", InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *sdk.CallToolRequest, in words) (*sdk.CallToolResult, words, error) {
			if in.Text == "die" {
				os.Exit(3)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Text}}}, in, nil
		})
	sdk.AddTool(server, &sdk.Tool{Name: "wait"}, func(ctx context.Context, _ *sdk.CallToolRequest, _ any) (*sdk.CallToolResult, any, error) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		return nil, nil, errors.New("it took too long")
	})
	return server
}

func connect(t *testing.T, address wire.Address) *client.Client {
	t.Helper()
	c, err := client.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestListsAndCallsOverEveryTransport(t *testing.T) {
	serve := func(options sdk.StreamableHTTPOptions) wire.Address {
		server := newServer()
		site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &options))
		t.Cleanup(site.Close)
		return wire.Address{URL: site.URL}
	}
	for name, address := range map[string]wire.Address{
		"stdio":     {Command: []string{os.Args[0], "serve"}},
		"sessions":  serve(sdk.StreamableHTTPOptions{}),
		"stateless": serve(sdk.StreamableHTTPOptions{Stateless: true}),
		"json":      serve(sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, address)
			tools, err := c.Tools(t.Context())
			if err != nil || len(tools) != 2 || !*tools[0].Hints.ReadOnly || tools[1].Hints.ReadOnly != nil || tools[0].InputSchema == nil {
				t.Fatalf("got %+v, %v", tools, err)
			}
			result, err := c.Call(t.Context(), "echo", []byte(`{"text": " naïve\n"}`))
			if err != nil || result.Text != " naïve\n" || result.IsError || result.Structured == nil {
				t.Errorf("got %+v, %v", result, err)
			}
			if _, err := c.Call(t.Context(), "absent", nil); !errors.As(err, new(*client.Error)) || !strings.Contains(err.Error(), "absent") {
				t.Errorf("got %v", err)
			}
			brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			if _, err := c.Call(brief, "wait", nil); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSaysWhyAServerIsGone(t *testing.T) {
	c := connect(t, wire.Address{Command: []string{os.Args[0], "serve"}})
	if _, err := c.Call(t.Context(), "echo", []byte(`{"text":"die"}`)); err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("got %v", err)
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer site.Close()
	if _, err := client.Connect(t.Context(), wire.Address{URL: site.URL}); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("got %v", err)
	}
}
