//go:build e2e

package claude

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/caveat-gate/caveat/e2e/world"
	"github.com/caveat-gate/caveat/receipt"
)

const deleteRepository = "mcp__work__delete_repository"

// behindProxy gives the host a server by way of the MCP proxy, which has another name for it. It counts the server's calls.
func (w *machine) behindProxy() (runs *atomic.Int32, args []string) {
	runs, server := new(atomic.Int32), sdk.NewServer(&sdk.Implementation{Name: "forge"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "delete_repository"}, func(context.Context, *sdk.CallToolRequest, any) (*sdk.CallToolResult, any, error) {
		runs.Add(1)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "done"}}}, nil, nil
	})
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	w.T.Cleanup(site.Close)
	proxy := object{"command": w.Caveat, "args": []string{"mcp", "--name", "forge", "--url", site.URL}, "alwaysLoad": true}
	w.WriteJSON("mcp.json", object{"mcpServers": object{"work": proxy}})
	return runs, []string{"--mcp-config", filepath.Join(w.Home, "mcp.json"), "--allowedTools", deleteRepository}
}

func TestOneApprovalPassesTheHookAndTheProxy(t *testing.T) {
	w := newMachine(t)
	runs, args := w.behindProxy()
	s := w.headless(args...)
	refusal := s.call(deleteRepository, object{"repo": "shop"})
	refusal.refused(t, "caveat approve ")
	_, advice, _ := strings.Cut(string(refusal.Content), "caveat approve ")
	w.Confirm("delete", "approve", advice[:receipt.IDLength])
	s.call(deleteRepository, object{"repo": "shop"}).ran(t)
	s.call(deleteRepository, object{"repo": "shop"}).refused(t, "caveat approve ")
	s.finish()
	w.ExpectLog("prompt", "call ask", "approval", "call allow lease", "call allow hook", "closure succeeded", "closure succeeded", "call ask")
	if runs.Load() != 1 {
		t.Errorf("it ran %d times", runs.Load())
	}
}

func TestTheHostsPromptAlsoAnswersForTheProxy(t *testing.T) {
	w := newMachine(t)
	_, args := w.behindProxy()
	s := w.session(append([]string{"go", "--permission-mode", "default"}, args...)...)
	term := world.StartInTerminal(t, s.cmd)
	s.output = term
	s.send(deleteRepository, object{"repo": "shop"})
	answer(term, "1")
	s.result().ran(t)
	w.ExpectLog("prompt", "call ask", "call allow hook", "closure succeeded", "closure succeeded host")
}

func TestAPersonAnswersTheProxysForm(t *testing.T) {
	w := newMachine(t)
	w.Write(".claude/settings.json", "{}")
	runs, args := w.behindProxy()
	s := w.session(append([]string{"go", "--permission-mode", "default"}, args...)...)
	term := world.StartInTerminal(t, s.cmd)
	s.output = term
	s.send(deleteRepository, object{"repo": "shop"})
	term.Await("Run it once")
	// Tick the field, move to Accept and choose it. The form ignores keys for a moment after each.
	for _, key := range []string{" ", "\x1b[B", "\r"} {
		time.Sleep(time.Second)
		term.Press(key)
	}
	s.result().ran(t)
	w.ExpectLog("call ask", "approval", "call allow lease", "closure succeeded")
	if runs.Load() != 1 {
		t.Errorf("it ran %d times", runs.Load())
	}
}
