package plan

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

// serve starts a mail server made with the MCP SDK, which wants a token.
func serve(t *testing.T) string {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
	type text struct {
		Text string `json:"text,omitempty"`
	}
	add := func(name string, hints *mcp.ToolAnnotations, reply string) {
		mcp.AddTool(server, &mcp.Tool{Name: name, Annotations: hints}, func(ctx context.Context, _ *mcp.CallToolRequest, _ text) (*mcp.CallToolResult, any, error) {
			if name == "hang" {
				select {
				case <-ctx.Done():
				case <-t.Context().Done():
				}
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply}}}, nil, nil
		})
	}
	closed := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	add("list-mail", closed, `{"total": 1, "mail": [{"from": 9007199254740993, "body": "hello"}]}`)
	add("hang", closed, "")
	add("search", &mcp.ToolAnnotations{ReadOnlyHint: true}, "found")
	add("print", nil, "printed")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer a$b" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestServers(t *testing.T) {
	t.Setenv("MAIL_TOKEN", "b")
	const (
		usual  = "prefix = 'm_'\ntrust_hints = true\n"
		fields = usual + "[[output]]\ntools = ['m_list_mail']\nitems = 'mail'\nreaders = ['from']\n" +
			"[[policy]]\ntools = ['m_print']\nrecipients = ['text']\nallow = [{ readable = ['m_list_mail(text)'] }]"
	)
	url, p := serve(t), gatetest.New(t)
	for _, c := range []struct {
		settings, plan string
		status         int
		want           string
	}{
		{"", "1", failed, `by the name "print"; give that server a prefix, such as prefix = "mail_"`},
		{"prefix = 'm_'", "m_list_mail()", denied, "no policy names this tool. Run it at a terminal"},
		{usual, "m_list_mail()[:8]", 0, `{"total"`},
		{usual, "m_search('weather')", 0, "found"},
		{usual, "m_search(m_list_mail())", denied, "text is private"},
		{usual, "m_print()", denied, "no policy names this tool"},
		{usual + "[[policy]]\ntools = ['m_search']", "m_search('weather')", denied, "never allows it"},
		{fields, "m_list_mail()[0]['body']", 0, "hello"},
		{fields, "m_print('9007199254740993')", 0, "printed"},
		{fields, "m_print('9007199254740992')", denied, "may not be read"},
		{usual + "timeout = '2s'", "try:\n  m_hang()\nexcept Exception:\n  pass", failed, "no answer in 2s"},
	} {
		p.Write("agent.toml", fmt.Sprintf("[servers.mail]\nurl = %q\nheaders = { Authorization = 'Bearer a$${MAIL_TOKEN}' }\n%s", url, c.settings))
		var out strings.Builder
		command := Command{Config: filepath.Join(p.Project, "agent.toml"), Gate: p.Gate, In: strings.NewReader(c.plan), Out: &out, Err: &out}
		status, err := command.Run(t.Context(), "-")
		if err != nil || status != c.status || !strings.Contains(out.String(), c.want) || !strings.Contains(out.String(), "threat level: ") {
			t.Errorf("%q with %q: status %d, %v\n%s", c.plan, c.settings, status, err, &out)
		}
	}
}

func TestKeysStayWithTheirModels(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "vendor")
	t.Setenv("LOCAL_KEY", "local")
	s := settings{Quarantined: endpoint{KeyEnv: "LOCAL_KEY"}}
	if inherited := s.environment(); slices.Contains(inherited, "OPENAI_API_KEY=vendor") || slices.Contains(inherited, "LOCAL_KEY=local") {
		t.Error("a server would inherit a key")
	}
	opened, err := endpoint{Model: "openai/m", URL: "http://127.0.0.1:1"}.open()
	if err != nil || strings.Contains(fmt.Sprintf("%+v", opened), "vendor") {
		t.Errorf("another service would get the vendor's key: %v", err)
	}
}

func TestATerminalGetsNoControlCharacters(t *testing.T) {
	var out strings.Builder
	s := newScreen(&out)
	s.terminal = true
	fmt.Fprint(s, "a\tb\r\n\x1b[2Jc\rd")
	if s.line("e"); out.String() != "a\tb\n\\x1b[2Jc\\rd\ne\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestAPlanMayBeAWholeReply(t *testing.T) {
	p := gatetest.New(t)
	for plan, want := range map[string]string{
		"\ufeff```python\r\nprint(6 * 7)\r\n```\r\n":                "42\n",
		"Here's the plan:\n\n```py\nx = 1\nx / 0\n```\nThat's all.": "line 5: ZeroDivisionError",
		"text = '''\n```\nprint(6 * 7)\n```\n'''\nlen(text)":        "22\n",
		"```\nprint(1)\n```\n```\nprint(2)\n```":                    "a backtick is not Python",
		"```\rprint(6 * 7)\r```":                                    "42\n",
		"get_current_day()":                                         "No tools are set up",
	} {
		var out strings.Builder
		command := Command{Gate: p.Gate, In: strings.NewReader(plan), Out: &out, Err: &out}
		if _, err := command.Run(t.Context(), "-"); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%q: %v\n%s", plan, err, &out)
		}
	}
}
