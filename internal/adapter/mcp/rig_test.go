package mcp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/adapter/mcp"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/receipt"
)

const (
	// serverFlag makes the test binary a server, which keeps its files in the directory that follows.
	serverFlag = "-mcp-server"
	// gated is a tool that the default profile asks about, and shop its arguments.
	gated, shop = "delete_repository", `{"owner":"acme","repo":"shop"}`
)

func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != serverFlag {
		m.Run()
		return
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		answer, dies := fake(os.Args[2]).answer(lines.Bytes())
		if dies {
			os.Exit(3)
		} else if answer != "" {
			fmt.Println(answer)
		}
	}
}

// A fake is a server that does nothing but note, in its directory, all that reaches it.
type fake string

var bigText = sync.OnceValue(func() string {
	var text strings.Builder
	for i := 0; text.Len() < 10<<20; i++ {
		fmt.Fprintf(&text, `line %d of the report, from user%d@example.com\n`, i, i)
	}
	return text.String()
})

func (f fake) answer(raw []byte) (answer string, dies bool) {
	if f != "" {
		log, _ := os.OpenFile(filepath.Join(string(f), "received"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		fmt.Fprintf(log, "%s\n", raw)
		log.Close()
	}
	if batch := wire.Elements(raw); batch != nil {
		return fmt.Sprintf(`[{"jsonrpc":"2.0","id":%s,"result":{}}]`, wire.Get(batch[0], "id")), false
	}
	m, _ := wire.Parse(raw)
	result := `{"content":[{"type":"text","text":"ran"}]}`
	switch name := wire.Text(wire.Get(m.Params, "name")); {
	case !m.IsRequest(), name == "get_nothing":
		return "", false
	case m.Method == wire.ListTools:
		tools, _ := os.ReadFile(filepath.Join(string(f), "tools"))
		result = `{"tools":[` + string(tools) + `]}`
	case name == "get_killed":
		return "", true
	case name == "get_part":
		result = `{"content":[{"type":"text","text":"ran` + bigText()[:strings.LastIndexByte(bigText()[:2<<20], ' ')] + `"}]}`
	case name == "get_big":
		result = `{"content":[{"type":"text","text":"ran` + bigText() + `"}]}`
	case wire.Get(m.Params, "_meta", "result") != nil:
		result = wire.Text(wire.Get(m.Params, "_meta", "result"))
	}
	return fmt.Sprintf(`{"result":%s, "jsonrpc":"2.0","id":%s}`, result, m.ID), false
}

func (f fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	answer, dies := f.answer(raw)
	if dies {
		panic(http.ErrAbortHandler)
	} else if answer == "" {
		w.WriteHeader(http.StatusAccepted)
	}
	fmt.Fprint(w, answer)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A rig is a real gate, and a fake server behind a proxy.
type rig struct {
	*gatetest.Place
	t       *testing.T
	records *ledger.Ledger
	server  fake
	// send passes a message to the proxy, and replies has what comes back.
	send    func(string)
	replies chan string
	// site is the proxy's URL, if it has one.
	site string
}

// The transports, from the client to the proxy and from there to the server.
const stdio, bridged, web = "stdio", "stdio to http", "http"

func newRig(t *testing.T) *rig {
	r := &rig{Place: gatetest.New(t), t: t, server: fake(t.TempDir())}
	t.Chdir(r.Project)
	var err error
	r.records, err = ledger.Open(r.Gate.Dir())
	must(t, err)
	return r
}

func overEachTransport(t *testing.T, test func(*testing.T, *rig)) {
	for _, transport := range []string{stdio, bridged, web} {
		t.Run(transport, func(t *testing.T) { test(t, newRig(t).start(transport, mcp.Options{})) })
	}
}

func (r *rig) proxy(options mcp.Options) *mcp.Proxy {
	options.Diagnostics = io.Discard
	proxy, err := mcp.New(r.Gate, r.records, options)
	must(r.t, err)
	return proxy
}

func (r *rig) serve(handler http.Handler) string {
	site := httptest.NewServer(handler)
	r.t.Cleanup(site.Close)
	return site.URL
}

func (r *rig) serveHTTP(options mcp.Options) string {
	handler, err := r.proxy(options).Handler()
	must(r.t, err)
	r.t.Cleanup(handler.Close)
	return r.serve(handler)
}

func (r *rig) serveStdio(options mcp.Options) (io.ReadCloser, io.WriteCloser) {
	proxy := r.proxy(options)
	in, toProxy := io.Pipe()
	fromProxy, out := io.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() { out.CloseWithError(proxy.ServeStdio(r.t.Context(), in, out)) })
	r.t.Cleanup(func() {
		toProxy.Close()
		fromProxy.Close()
		serving.Wait()
	})
	return fromProxy, toProxy
}

// start starts a proxy, which may be the rig's second.
func (r *rig) start(transport string, options mcp.Options) *rig {
	replies := make(chan string, 16)
	r.replies = replies
	if transport == stdio {
		options.Command = []string{os.Args[0], serverFlag, string(r.server)}
	} else {
		options.URL = r.serve(r.server)
	}
	if transport == web {
		r.site = r.serveHTTP(options)
		r.send = func(message string) {
			if _, body := r.post(message); body != "" {
				replies <- body
			}
		}
		return r
	}
	fromProxy, toProxy := r.serveStdio(options)
	r.send = func(message string) { fmt.Fprintln(toProxy, message) }
	go func() {
		for lines := bufio.NewScanner(fromProxy); lines.Scan(); {
			replies <- lines.Text()
		}
	}()
	return r
}

// post sends a message over HTTP, with headers as names and values in turn.
func (r *rig) post(message string, headers ...string) (status int, body string) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, r.site+"/mcp", strings.NewReader(message))
	must(r.t, err)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(r.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// ask sends a message, and requires that the next reply has some text in it.
func (r *rig) ask(message, want string) string {
	r.t.Helper()
	r.send(message)
	select {
	case reply := <-r.replies:
		if !strings.Contains(reply, want) {
			r.t.Fatalf("%.200s\ngot %s\nwant %s", message, reply, want)
		}
		return reply
	case <-time.After(time.Minute):
		r.t.Fatalf("%.200s got no reply", message)
		return ""
	}
}

// callOf spells a call, with any more members of its params.
func callOf(id any, tool, arguments string, more ...string) string {
	members := append([]string{fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments)}, more...)
	return fmt.Sprintf(`{"method":"tools/call","params":{%s},"jsonrpc":"2.0","id":%v}`, strings.Join(members, ","), id)
}

// answering is the member that has the fake give a result.
func answering(result string) string { return `"_meta":{"result":` + string(wire.Encode(result)) + `}` }

const ran, refused = `"text":"ran"`, "caveat approve "

func (r *rig) received() string {
	text, _ := os.ReadFile(filepath.Join(string(r.server), "received"))
	return string(text)
}

func (r *rig) expectRuns(want int) {
	r.t.Helper()
	if got := strings.Count(r.received(), gated); got != want {
		r.t.Fatalf("the gated call reached the server %d times, want %d", got, want)
	}
}

var approvalID = regexp.MustCompile(`caveat approve (\w+)`)

// answer approves or denies the request that a refusal names.
func (r *rig) answer(refusal string, yes bool) {
	r.t.Helper()
	entry, err := r.records.Request(approvalID.FindStringSubmatch(refusal)[1])
	must(r.t, err)
	if yes {
		_, err = r.records.Approve(entry.Request, false)
	} else {
		err = r.records.Deny(entry.Request)
	}
	must(r.t, err)
}

// log tells each receipt in a few words, as in "call allow lease".
func (r *rig) log() (story []string) {
	text, _ := os.ReadFile(filepath.Join(r.Gate.Dir(), "log", "receipts.jsonl"))
	for line := range strings.Lines(string(text)) {
		var body receipt.Body
		must(r.t, json.Unmarshal(wire.Get(jsontext.Value(line), "body"), &body))
		words := fmt.Sprintln(receipt.KindOf([]byte(line)), body.Decision, body.Outcome, body.Authority, body.Incident)
		story = append(story, strings.Join(strings.Fields(words), " "))
	}
	return story
}

func (r *rig) expectLog(want ...string) {
	r.t.Helper()
	if got := r.log(); !slices.Equal(got, want) {
		r.t.Fatalf("the log has %q, want %q", got, want)
	}
}
