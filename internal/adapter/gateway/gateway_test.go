package gateway

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/receipt"
)

const settings = `
[upstreams.api]
url = "http://api.example.com/v1"
[upstreams.node]
url = "http://rpc.example.com/opensesame"
system = "ethereum"
`

// A rig is a gateway whose every connection leads to one local upstream.
type rig struct {
	*gatetest.Place
	t                 testing.TB
	gateway, upstream *httptest.Server
	handler           *Gateway
	transport         *http.Transport

	mutex  sync.Mutex
	seen   []string
	answer http.HandlerFunc
}

func newRig(t testing.TB) *rig {
	r := &rig{Place: gatetest.New(t), t: t}
	r.Write("../.caveat/config.toml", settings)
	r.Write(".caveat/config.toml", "[upstreams.extra]\nurl = 'http://extra.example.com'\n")
	r.upstream = httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.upstream.Close)
	upstreams, err := Upstreams(r.Gate, Flagged{})
	r.must(err)
	r.handler, err = New(r.Gate, Options{Upstreams: upstreams, Cwd: r.Project, Log: log.New(io.Discard, "", 0)})
	r.must(err)
	transport := newTransport()
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, r.upstream.Listener.Addr().String())
	}
	r.handler.proxy.Transport, r.transport = transport, transport
	r.gateway = httptest.NewServer(r.handler.Guarded(nil))
	t.Cleanup(r.gateway.Close)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	if strings.Contains(string(body), `"id":1,"method":"eth_chainId"`) {
		fmt.Fprint(w, `{"result":"0x2105"}`)
		return
	}
	var headers strings.Builder
	_ = request.Header.WriteSubset(&headers, map[string]bool{"Accept-Encoding": true, "User-Agent": true, "Content-Length": true})
	r.mutex.Lock()
	r.seen = append(r.seen, fmt.Sprintf("%s %s%s\n%s\n%s", request.Method, request.Host, request.RequestURI, strings.ReplaceAll(headers.String(), "\r", ""), body))
	answer := r.answer
	r.mutex.Unlock()
	if answer != nil {
		answer(w, request)
	}
}

func (r *rig) answerWith(answer http.HandlerFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.answer = answer
}

func (r *rig) expectSeen(want ...string) {
	r.t.Helper()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.Equal(r.seen, want) {
		r.t.Errorf("the upstream saw %q, want %q", r.seen, want)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send writes "METHOD TARGET", header lines, an empty line and a body, exactly as they are.
func (r *rig) send(text string) reply {
	r.t.Helper()
	head, body, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	lines[0] += " HTTP/1.1\r\nHost: localhost\r\nConnection: close"
	if !strings.Contains(head, "Content-Length") && !strings.Contains(head, "Transfer-Encoding") {
		lines = append(lines, fmt.Sprint("Content-Length: ", len(body)))
	}
	conn, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.gateway.Listener.Addr().String())
	r.must(err)
	defer conn.Close()
	go fmt.Fprint(conn, strings.Join(lines, "\r\n"), "\r\n\r\n", body) // a refusal need not wait for the body
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	r.must(err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	_, _ = io.Copy(io.Discard, conn) // the connection ends once the call is closed
	return reply{response.StatusCode, response.Header, string(answer)}
}

func (r *rig) approve(held reply) {
	r.t.Helper()
	book, err := ledger.Open(r.Gate.Dir())
	r.must(err)
	entry, err := book.Request(held.header.Get(approvalHeader))
	r.must(err)
	_, err = book.Approve(entry.Request, false)
	r.must(err)
}

func (r *rig) log() string {
	text, err := os.ReadFile(filepath.Join(r.Gate.Dir(), "log", "receipts.jsonl"))
	r.must(err)
	return string(text)
}

func (r *rig) lastReceipt() receipt.Body {
	lines := strings.Split(strings.TrimSpace(r.log()), "\n")
	var last struct {
		Body receipt.Body `json:"body"`
	}
	r.must(json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	return last.Body
}

func TestHeldUntilApprovedAndThenOnce(t *testing.T) {
	const request = "POST /api/orders?x=1\nAuthorization: Bearer opensesame\nContent-Type: application/json\n\n{\"n\": 1}"
	r := newRig(t)
	held := r.send(request)
	var p problem
	r.must(json.Unmarshal([]byte(held.body), &p))
	if held.status != 403 || held.header.Get("Content-Type") != "application/problem+json" || p.Status != 403 || p.Approval == "" || !strings.Contains(p.Detail, p.Approval) {
		t.Fatalf("got %+v", held)
	}
	r.expectSeen()
	r.approve(held)
	if first, second := r.send(request), r.send(request); first.status != 200 || second.status != 403 {
		t.Errorf("the retries got %d and %d", first.status, second.status)
	}
	r.expectSeen("POST api.example.com/v1/orders?x=1\nAuthorization: Bearer opensesame\nContent-Type: application/json\n\n{\"n\": 1}")
	if strings.Contains(r.log()+held.body, "opensesame") {
		t.Error("the credential was recorded")
	}
}

func TestWhatAnApprovalBinds(t *testing.T) {
	const (
		start = "DELETE /api/orders/1"
		aws   = "\nAuthorization: AWS4-HMAC-SHA256 Credential=%s/%s/eu-west-1/s3/aws4_request, SignedHeaders=host, Signature=%s"
		parts = "POST /api/f\nContent-Type: multipart/form-data; boundary=%s\n\n--%[1]s\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n%s\r\n--%[1]s--\r\n"
	)
	r := newRig(t)
	for _, c := range []struct {
		first, second string
		same          bool
	}{
		{start + "\nTraceparent: 1\nDate: a\nX-Request-Id: 1\nIdempotency-Key: 1", start + "\nTraceparent: 2\nDate: b", true},
		{start + fmt.Sprintf(aws, "key", "20260101", "1"), start + fmt.Sprintf(aws, "key", "20260102", "2"), true},
		{start + fmt.Sprintf(aws, "key", "20260101", "1"), start + fmt.Sprintf(aws, "other", "20260101", "1"), false},
		{start + "?X-Amz-Credential=k%2F1%2Fr&X-Amz-Signature=1", start + "?X-Amz-Credential=k%2F2%2Fr&X-Amz-Signature=2", true},
		{start + "?expires=1", start + "?expires=2", false},
		{start, "DELETE /api/%6frders/%31", true},
		{start + "\nAuthorization: Bearer a", start + "\nAuthorization: Bearer b", false},
		{start, start + "\nIf-Match: 1", false},
		{start, start + "\nStripe-Account: acct_1", false},
		{start, start + "\nX-Anything: 1", false},
		{start, start + "\nCaveat-Session: other", false},
		{start + "\nContent-Type: application/json\n\n[{},[1]]", start + "\nContent-Type: application/json\n\n{}\n{}", false},
		{start + "\n\na", start + "\n\nb", false},
		{fmt.Sprintf(parts, "xx", "1"), fmt.Sprintf(parts, "yy", "1"), true},
		{fmt.Sprintf(parts, "xx", "1\r\n--xx!"), fmt.Sprintf(parts, "yy", "1\r\n--yy!"), false},
		{"PUT /api/f\n\n[section]\na=1&2", "PUT /api/f\n\n[section]\na=1&3", false},
		{fmt.Sprintf(parts, "xx", "xx"), fmt.Sprintf(parts, "yy", "yy"), false},
	} {
		first, second := r.send(c.first).header.Get(approvalHeader), r.send(c.second).header.Get(approvalHeader)
		if first == "" || second == "" || (first == second) != c.same {
			t.Errorf("%q and %q have the approvals %q and %q", c.first, c.second, first, second)
		}
	}
}

func TestWhatHasNoOneMeaningIsRefused(t *testing.T) {
	const asJSON = "POST /api/x\nContent-Type: application/json\n\n"
	r := newRig(t)
	other := r.upstream.Listener.Addr().String()
	for status, requests := range map[int][]string{
		400: {
			"GET http://" + other + "/api/x", "CONNECT " + other, "TRACE /api/x", "get /api/x",
			"GET /api/../x", "GET /api/%2e%2E/x", "GET /api/a//b", "GET /api/a%2Fb", "GET /api/%252e", "GET /api/a;b", "GET /api/a%5Cb", "GET /api/a%00", "GET /api/%c0%ae",
			"GET /api/x?a=1;b=2", "GET /api/x?a=%zz", "GET /api/x?%5Fmethod=DELETE", "GET /api/x\nX-HTTP-Method-Override: DELETE", "GET /api/x\nX_Method_Override: PUT",
			"GET /api/x\nX-Original-URL: /admin", "GET /api/x\nContent-Type: a/b\nContent-Type: c/d", "GET /api/x\nCaveat-Session: a\nCaveat-Session: b",
			"POST /api/x\n\na=1&_method=DELETE", asJSON + `{"_method":"DELETE"}`, asJSON + `{"a":{"b":1,"b":2}}`, asJSON + `{"query":1,"Query":2}`,
			asJSON + `[1,{"query":1,"Query":2}]`, asJSON + "[{}", asJSON + `{"a":1`, asJSON + "\uFEFF{}", asJSON + "{'a':1}", "POST /api/x\nContent-Type: text/plain\n\n" + `{"a":1,"a":2}`, "POST /api/x\n\n" + `{"a":"&amount=5&"}`,
			"POST /api/x\nContent-Type: multipart/form-data; boundary=b\n\n--b\r\nContent-Disposition: form-data; name=_method\r\n\r\nPUT\r\n--b--\r\n",
			"POST /api/x\nTransfer-Encoding: chunked\n\n1\r\na\r\n0\r\nIf-Match: 1\r\n\r\n", "GET /node", "POST /node/eth/v1/beacon\n\n{}",
		},
		404: {"GET /extra/x", "GET /apix", "GET //" + other + "/"},
		413: {"PUT /api/x\nContent-Length: 99999999\n\n", fmt.Sprintf("PUT /api/x\nTransfer-Encoding: chunked\n\n%x\r\n%s\r\n0\r\n\r\n", maxBody+1, make([]byte, maxBody+1))},
		415: {"POST /api/x\nContent-Encoding: gzip\n\nx", "POST /api/x\nContent-Type: application/json; charset=utf-16\n\n{}"},
		501: {"GET /api/x\nUpgrade: websocket\nConnection: upgrade"},
	} {
		for _, request := range requests {
			if got := r.send(request); got.status != status || !strings.Contains(got.body, "unjudgeable") {
				t.Errorf("%.100q: want %d, got %d %s", request, status, got.status, got.body)
			}
		}
	}
	r.handler.Session = "pinned"
	if got := r.send("GET /api/x\nCaveat-Session: other"); got.status != 400 {
		t.Errorf("a request left the gateway's session: %+v", got)
	}
	r.expectSeen()
}

func TestOnlyWhatWasJudgedIsForwarded(t *testing.T) {
	r := newRig(t)
	r.send("GET /api/%7Ea%3fb\"?q=%41\nConnection: X-Gone\nX-Gone: 1\nX-Forwarded-Host: h\nCaveat-Session: s\nUpgrade: h2c\nAccept: a\nAccept: b\nTraceparent: 1")
	r.expectSeen("GET api.example.com/v1/~a%3Fb%22?q=%41\nAccept: a, b\nTraceparent: 1\n\n")
}

func TestBinaryDataIsNoCredential(t *testing.T) {
	got := newRig(t).send("PUT /api/f\nContent-Type: image/png\n\n\x89\xef\xb7\x95\xff")
	if got.status != http.StatusForbidden || strings.Contains(got.body, "credential") {
		t.Errorf("got %+v", got)
	}
}

func TestRedirectsStayBehindTheGateway(t *testing.T) {
	r := newRig(t)
	for location, want := range map[string]string{
		"/v1/b?x=1": "http://localhost/api/b?x=1", "c": "http://localhost/api/c", "http://API.example.com/v1": "http://localhost/api",
		"/v1/../admin": "", "/v10": "", r.upstream.URL + "/v1/b": "",
	} {
		r.answerWith(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusTemporaryRedirect)
		})
		if got := r.send("GET /api/a"); got.header.Get("Location") != want || (got.status == 502) != (want == "") {
			t.Errorf("%s: got %+v", location, got)
		}
	}
}

func TestPagingStaysBehindTheGateway(t *testing.T) {
	const other = `<https://docs.example.com/a>; title="\"</v1/x>", </v10>, <open`
	r := newRig(t)
	r.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Link"] = []string{`<http://api.example.com/v1/a?page=2&f=a,b>; rel="next", </v1/a?page=9>; rel=last`, other}
	})
	want := []string{`<http://localhost/api/a?page=2&f=a,b>; rel="next", <http://localhost/api/a?page=9>; rel=last`, other}
	if got := r.send("GET /api/a").header["Link"]; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEachCallIsClosed(t *testing.T) {
	const read = "POST /node\n\n" + `{"id":1,"method":"eth_blockNumber"}`
	r := newRig(t)
	closes := func(request string, want action.Outcome, answer http.HandlerFunc) (reply, receipt.Body) {
		t.Helper()
		r.answerWith(answer)
		got := r.send(request)
		closure := r.lastReceipt()
		if closure.Outcome != want || closure.About.IsZero() {
			t.Errorf("%q: want %s, got %+v", request, want, closure)
		}
		return got, closure
	}
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	long := strings.Repeat("x", maxOutput)
	_, short := closes("GET /api/a", action.Succeeded, text("x"))
	_, first := closes("GET /api/a", action.Succeeded, text(long))
	got, second := closes("GET /api/a", action.Succeeded, text(long+"more"))
	if got.body != long+"more" || first.Output != second.Output || first.Output == short.Output {
		t.Error("the gate should see the start of a response, and the client all of it")
	}
	closes("HEAD /api/a", action.Succeeded, nil)
	closes("GET /api/a", action.Failed, http.NotFound)
	closes("GET /api/a", action.Partly, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	closes(read, action.Succeeded, text(`{"result":"error"}`))
	closes(read, action.Failed, text(`{"error":{"code":1}}`))
	closes(read, action.Partly, text(`[{"error":{"code":1}},{"result":1}]`))
	r.upstream.Close()
	r.handler.proxy.Transport = r.transport.Clone() // a kept connection would fail only once it was written to
	if got, _ := closes(read, action.NeverRan, nil); !strings.Contains(got.body, "-32002") || strings.Contains(got.body+r.log(), "opensesame") {
		t.Errorf("with the node down: %+v", got)
	}
}

func TestBatchIsHeldWhole(t *testing.T) {
	const send = `{"jsonrpc":"2.0","id":"b","method":"eth_sendTransaction","params":[{"to":"0xab","value":"0x1"}]}`
	r := newRig(t)
	held := r.send("POST /node\n\n[" + `{"id":7,"method":"eth_blockNumber"},` + send + "]")
	var answers []rpcAnswer
	r.must(json.Unmarshal([]byte(held.body), &answers))
	if held.status != 200 || len(answers) != 2 || string(answers[1].ID) != `"b"` || answers[1].Error.Code != codeRejected ||
		!strings.Contains(answers[1].Error.Message, "Base (chain 8453)") || answers[1].Error.Data.Approval == "" {
		t.Fatalf("got %+v", held)
	}
	if got := r.send("POST /node\n\n" + `{"method":"eth_call","METHOD":"eth_sendTransaction"}`); !strings.Contains(got.body, `"id":null,"error":{"code":-32600`) {
		t.Errorf("a re-cased member got %s", got.body)
	}
	r.expectSeen()
	r.approve(held)
	r.send("POST /node/\n\n" + send)
	r.expectSeen("POST rpc.example.com/opensesame\nContent-Type: application/json\n\n" + send)
}

func TestUpstreamsOnLoopbackAreGuarded(t *testing.T) {
	const send = `{"jsonrpc":"2.0","id":2,"method":"eth_sendTransaction","params":[{"to":"0xab"}]}`
	r := newRig(t)
	for _, flagged := range []Flagged{{Wallets: []string{r.upstream.URL}}, {Services: []string{r.upstream.URL + "?key=1"}}} {
		upstreams, err := Upstreams(r.Gate, flagged)
		r.must(err)
		r.handler.Upstreams = upstreams
		if got := r.send("POST /\n\n" + send); got.header.Get(approvalHeader) == "" || !strings.Contains(got.body, "sends 0 ETH to 0xab") {
			t.Errorf("%+v: got %+v", flagged, got)
		}
	}
	r.expectSeen()
}

// BenchmarkAdded reports what the gateway adds to the median request, with both of its receipts written.
func BenchmarkAdded(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as the command sets it
	r := newRig(b)
	r.answerWith(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":1,"result":"0x1"}`) })
	r.must(os.RemoveAll(filepath.Join(r.Project, ".caveat")))
	for _, c := range []struct{ name, method, path, body string }{
		{"http", "GET", "/api/orders", ""}, {"wallet", "POST", "/node", `{"jsonrpc":"2.0","id":1,"method":"eth_blockNumber","params":[]}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for i, server := range [...]*httptest.Server{r.upstream, r.gateway} {
					request, err := http.NewRequestWithContext(b.Context(), c.method, server.URL+c.path, strings.NewReader(c.body))
					r.must(err)
					start := time.Now()
					response, err := server.Client().Do(request)
					r.must(err)
					if answer, _ := io.ReadAll(response.Body); response.Body.Close() != nil || !strings.Contains(string(answer), "0x1") {
						b.Fatalf("got %s", answer)
					}
					times[i] = append(times[i], time.Since(start))
				}
			}
			median := func(all []time.Duration) float64 {
				return float64(slices.Sorted(slices.Values(all))[len(all)/2].Microseconds())
			}
			b.ReportMetric(median(times[0]), "µs-direct")
			b.ReportMetric(median(times[1])-median(times[0]), "µs-added")
		})
	}
}

// BenchmarkLargestBody holds a request whose body is at the limit.
func BenchmarkLargestBody(b *testing.B) {
	const item = `{"id":1234,"name":"a line of an order"},`
	r := newRig(b)
	request := "POST /api/orders\nContent-Type: application/json\n\n" + `{"items":[` + strings.Repeat(item, maxBody/len(item)-1) + "{}]}"
	for b.Loop() {
		if got := r.send(request); got.status != http.StatusForbidden {
			b.Fatalf("got %+v", got)
		}
	}
}
