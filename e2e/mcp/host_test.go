//go:build e2e

package mcp

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/caveat-gate/caveat/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m) }

type object = map[string]any

func installed(t testing.TB, program string) string {
	return filepath.Join(world.Installed(t, "CAVEAT_E2E_MCP"), program)
}

// A host is a client of the official SDK.
type host struct {
	*sdk.ClientSession
	w *world.World
}

// connect starts a command as the client's server.
func connect(w *world.World, client *sdk.Client, command ...string) host {
	w.T.Helper()
	if client == nil {
		client = sdk.NewClient(&sdk.Implementation{Name: "host"}, nil)
	}
	cmd, diagnostics := w.Command(command[0], command[1:]...), &world.Screen{}
	// The session's own end stops it, and gives it time to stop its children.
	cmd.Stderr, cmd.Cancel, cmd.WaitDelay = diagnostics, nil, 0
	session, err := client.Connect(w.T.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		w.T.Fatalf("%q: %v\n%s", command, err, diagnostics)
	}
	w.T.Cleanup(func() { session.Close() })
	return host{session, w}
}

func (h host) call(tool string, arguments object) (text string, failed bool) {
	h.w.T.Helper()
	result, err := h.CallTool(h.w.T.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	world.Must(h.w.T, err)
	for _, block := range result.Content {
		if words, ok := block.(*sdk.TextContent); ok {
			text += words.Text
		}
	}
	return text, result.IsError
}

func (h host) run(tool string, arguments object) string {
	h.w.T.Helper()
	text, failed := h.call(tool, arguments)
	if failed {
		h.w.T.Fatalf("%s %v failed: %s", tool, arguments, text)
	}
	return text
}

// held requires that a call is refused, and returns its approval id.
func (h host) held(tool string, arguments object) string {
	h.w.T.Helper()
	text, _ := h.call(tool, arguments)
	return find(h.w.T, `caveat approve (\w+)`, text)
}

func find(t testing.TB, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[1]
}

// freeAddress is for the servers that cannot choose a port themselves.
func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	world.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// serve starts a server, and waits until it listens. It returns the URL of its endpoint.
func serve(t testing.TB, cmd *exec.Cmd, address string) string {
	t.Helper()
	diagnostics := &world.Screen{}
	cmd.Stderr, cmd.Cancel = diagnostics, func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	world.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(world.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address + "/mcp"
		}
	}
	t.Fatalf("%s never listened:\n%s", strings.Join(cmd.Args, " "), diagnostics)
	return ""
}

func serveSDK(t testing.TB, server *sdk.Server) string {
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	return site.URL
}
