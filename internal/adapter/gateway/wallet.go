package gateway

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/web3"
)

// The JSON-RPC error codes, from EIP-1474. Clients retry an internal error, and never a rejection.
const (
	codeInvalid     = -32600
	codeUnavailable = -32002
	codeRejected    = -32003
)

// walletEvent makes one event of a JSON-RPC message. A batch passes or is held as a whole.
func (g *Gateway) walletEvent(ctx context.Context, x *exchange) (caveat.Event, *problem) {
	// Another path may be another API, such as a beacon node's.
	if x.method != http.MethodPost || x.url.String() != x.upstream.URL.String() {
		return caveat.Event{}, refused(http.StatusBadRequest, "This upstream takes only JSON-RPC, posted to its own address with no further path or query.")
	}
	calls, batch, err := web3.ParseMessage(x.body)
	if err != nil {
		x.calls = []web3.Request{{}}
		return caveat.Event{}, refused(http.StatusBadRequest, "It has no one meaning: "+err.Error()+".")
	}
	x.calls, x.batch = calls, batch
	x.header.Set("Content-Type", "application/json") // as it was read
	event := caveat.Event{Runtime: action.RuntimeWeb3, URL: x.url.String(), Headers: boundHeaders(x.header), Chain: x.upstream.Chain}
	// Which client sends a call, and in what language it would like its errors, changes nothing.
	for _, name := range [...]string{"accept", "accept-language", "sec-fetch-mode"} {
		delete(event.Headers, name)
	}
	if batch {
		event.Body = string(x.body)
	} else {
		event.Method, event.Params = calls[0].Method, calls[0].Params
	}
	if x.upstream.FeeAllowance != nil {
		event.FeeAllowance = x.upstream.FeeAllowance.String()
	}
	if event.Chain == 0 && !web3.Reads(calls) {
		event.Chain = g.askChain(ctx, x)
	}
	return event, nil
}

// askChain returns the node's chain, or 0 if it does not say. It asks each time, since a wallet can switch.
func (g *Gateway) askChain(ctx context.Context, x *exchange) uint64 {
	const question = `{"jsonrpc":"2.0","id":1,"method":"eth_chainId","params":[]}`
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.url.String(), strings.NewReader(question))
	if err != nil {
		return 0
	}
	request.Header = x.header.Clone()
	response, err := g.proxy.Transport.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var answer struct {
		Result string `json:"result"`
	}
	if json.UnmarshalRead(io.LimitReader(response.Body, maxOutput), &answer) != nil {
		return 0
	}
	chain, err := strconv.ParseUint(answer.Result, 0, 64)
	if err != nil {
		return 0
	}
	return chain
}

type rpcAnswer struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Error   *rpcError      `json:"error"`
}

type rpcError struct {
	Code    int      `json:"code"`
	Message string   `json:"message"`
	Data    *problem `json:"data,omitzero"`
}

// rpcErrors answers every call with the problem. A notification is answered too, with a null id, so that it is not lost unseen.
func (x *exchange) rpcErrors(message string, p *problem) any {
	failure := &rpcError{Code: codeInvalid, Message: message, Data: p}
	switch p.Status {
	case http.StatusForbidden:
		failure.Code = codeRejected
	case http.StatusBadGateway:
		failure.Code = codeUnavailable
	}
	answers := make([]rpcAnswer, len(x.calls))
	for i, each := range x.calls {
		answers[i] = rpcAnswer{Version: "2.0", ID: each.ID, Error: failure}
	}
	if x.batch {
		return answers
	}
	return answers[0]
}

// rpcOutcome says how the calls ended, by the errors in the response. One too long to have been kept whole is a result.
func rpcOutcome(body []byte) action.Outcome {
	type answer struct {
		Error jsontext.Value `json:"error"`
	}
	answers := make([]answer, 1)
	if !strings.Contains(string(body), `"error"`) || json.Unmarshal(body, &answers[0]) != nil && json.Unmarshal(body, &answers) != nil {
		return action.Succeeded
	}
	failed := 0
	for _, each := range answers {
		if each.Error.Kind() == '{' {
			failed++
		}
	}
	switch failed {
	case 0:
		return action.Succeeded
	case len(answers):
		return action.Failed
	}
	return action.Partly
}
