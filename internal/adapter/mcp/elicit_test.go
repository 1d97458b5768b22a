package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/caveat-gate/caveat/internal/adapter/mcp"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

const (
	hello     = `{"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}}}`
	stateless = `"_meta":{"` + wire.MetaVersion + `":"2026-07-28","` + wire.MetaCapabilities + `":{"elicitation":{"form":{}}}}`
	yes       = `{"action":"accept","content":{"approve":true}}`
)

// The official SDK is both the client and the server here.
func TestTheClientsUserIsAskedInEveryRevision(t *testing.T) {
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		for _, transport := range []string{bridged, web} {
			t.Run(version+" "+transport, func(t *testing.T) {
				r := newRig(t)
				var runs atomic.Int32
				server := sdk.NewServer(&sdk.Implementation{Name: "forge"}, nil)
				sdk.AddTool(server, &sdk.Tool{Name: gated}, func(context.Context, *sdk.CallToolRequest, any) (*sdk.CallToolResult, any, error) {
					runs.Add(1)
					return &sdk.CallToolResult{}, nil, nil
				})
				handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: version == wire.Stateless})
				options := mcp.Options{Address: wire.Address{URL: r.serve(handler)}}
				var way sdk.Transport = &sdk.StreamableClientTransport{Endpoint: r.serveHTTP(options)}
				if transport == bridged {
					in, out := r.serveStdio(options)
					way = &sdk.IOTransport{Reader: in, Writer: out}
				}
				answers := make(chan *sdk.ElicitResult, 1)
				client := sdk.NewClient(&sdk.Implementation{Name: "host"}, &sdk.ClientOptions{
					ElicitationHandler: func(_ context.Context, asked *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
						if schema := fmt.Sprint(asked.Params.RequestedSchema); !strings.Contains(schema, "required:[approve]") || !strings.Contains(asked.Params.Message, gated) {
							t.Errorf("asked %s with %s", asked.Params.Message, schema)
						}
						return <-answers, nil
					},
				})
				session, err := client.Connect(t.Context(), way, &sdk.ClientSessionOptions{ProtocolVersion: version})
				must(t, err)
				defer session.Close()
				for _, answer := range []sdk.ElicitResult{
					{Action: "decline"}, {Action: "accept", Content: wire.Object{"approve": false}}, {Action: "accept", Content: wire.Object{"approve": true}}, {Action: "cancel"},
				} {
					answers <- &answer
					result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: gated, Arguments: wire.Object{"repo": "shop"}})
					if err != nil || result.IsError == (answer.Content["approve"] == true) {
						t.Fatalf("%+v: got %+v, %v", answer, result, err)
					}
				}
				if got := session.InitializeResult().ProtocolVersion; got != version || runs.Load() != 1 {
					t.Errorf("it ran %d times under %s", runs.Load(), got)
				}
				r.expectLog("call ask", "call ask", "call ask", "approval", "call allow lease", "closure succeeded", "call ask")
			})
		}
	}
}

func (r *rig) question(id int) (reply func(result string) string) {
	asked := wire.Get([]byte(r.ask(callOf(id, gated, shop), "elicitation/create")), "id")
	return func(result string) string { return fmt.Sprintf(`{"id":%s,"result":%s}`, asked, result) }
}

func TestOnlyAYesToAnOpenQuestionCounts(t *testing.T) {
	r := newRig(t).start(stdio, mcp.Options{})
	r.ask(hello, "result")
	for _, answer := range []string{`{"action":"accept"}`, `{"action":"accept","content":{"approve":"true"}}`, `{"action":"decline","content":{"approve":true}}`} {
		reply := r.question(1)
		r.ask(callOf(2, "get_note", "{}"), ran)
		r.ask(reply(answer), refused)
		r.send(reply(yes))
	}
	reply := r.question(1)
	r.send(`{"method":"` + wire.Cancelled + `","params":{"requestId":1}}`)
	r.send(reply(yes))

	reply = r.question(3)
	open, err := r.records.Requests()
	must(t, err)
	must(t, r.records.Deny(open[0].Request))
	r.ask(reply(yes), "A person denied this")
	r.expectRuns(0)
	if strings.Contains(r.received(), "accept") {
		t.Errorf("the server got an answer:\n%s", r.received())
	}
}

func TestNobodyIsAskedWhoCannotAnswer(t *testing.T) {
	r := newRig(t).start(stdio, mcp.Options{})
	r.ask(strings.Replace(hello, `"elicitation":{}`, `"elicitation":{"url":{}}`, 1), "result")
	r.ask(callOf(1, gated, shop), refused)
	r.start(stdio, mcp.Options{NoElicit: true}).ask(hello, "result")
	r.ask(callOf(1, gated, shop), refused)
	r.ask(callOf(1, gated, shop, stateless), `"resultType":"complete"`)

	r.Write("../.caveat/config.toml", `posture = "dual_control"`)
	r.start(stdio, mcp.Options{}).ask(callOf(1, "create_refund", `{"charge":"ch_1","amount":100}`, stateless), `"isError":true`)
}

func answered(reply, answer string) string {
	return fmt.Sprintf(`"requestState":%s,"inputResponses":{"caveat_approval":%s}`, wire.Get([]byte(reply), "result", "requestState"), answer)
}

func TestARequestStateIsGoodOnceForOneCall(t *testing.T) {
	overEachTransport(t, func(t *testing.T, r *rig) {
		const asks, stale = "input_required", "has been used or has lapsed"
		declined := r.ask(callOf(1, gated, shop, stateless), asks)
		r.ask(callOf(2, gated, shop, stateless, answered(declined, `{"action":"decline"}`)), refused)
		r.ask(callOf(3, gated, shop, stateless, answered(declined, yes)), stale)

		asked := r.ask(callOf(4, gated, shop, stateless, `"inputResponses":{"caveat_approval":`+yes+`}`), asks)
		r.ask(callOf(5, gated, `{"owner":"acme","repo":"site"}`, stateless, answered(asked, yes)), stale)
		r.ask(callOf(6, gated, shop, stateless, strings.Replace(answered(asked, yes), `","input`, `0","input`, 1)), stale)
		r.expectRuns(0)
		r.ask(callOf(7, gated, shop, stateless, answered(asked, yes)), ran)
		r.ask(callOf(8, gated, shop, stateless, answered(asked, yes)), stale)
		r.expectRuns(1)
		if strings.Contains(r.received(), "requestState") {
			t.Errorf("the server got the proxy's state:\n%s", r.received())
		}
	})
}

func TestAServersOwnQuestionContinuesTheCall(t *testing.T) {
	r := newRig(t).start(stdio, mcp.Options{})
	first := callOf(1, gated, shop, answering(`{"resultType":"input_required","requestState":"s1"}`))
	r.answer(r.ask(first, refused), true)
	r.ask(first, "s1")
	r.ask(callOf(2, gated, shop, `"requestState":"s2"`), refused)
	r.ask(callOf(3, gated, shop, `"requestState":"s1"`), ran)
	r.ask(callOf(4, gated, shop, `"requestState":"s1"`), refused)
	r.expectLog("call ask", "approval", "call allow lease", "call ask", "closure succeeded", "call ask")
}
