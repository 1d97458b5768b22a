package gateway

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// maxOutput is as much of a response as the gate is shown.
const maxOutput = 64 << 10

// A response is what the upstream answered. It reads the body for the proxy, and keeps its start.
type response struct {
	io.ReadCloser
	status int
	output []byte
	// whole says that the body was read to its end.
	whole bool
	// failure is why the client did not get the upstream's answer.
	failure error
}

func (r *response) Read(buffer []byte) (int, error) {
	n, err := r.ReadCloser.Read(buffer)
	r.output = append(r.output, buffer[:min(n, maxOutput-len(r.output))]...)
	r.whole = errors.Is(err, io.EOF)
	return n, err
}

var errElsewhere = errors.New("it redirects to an address that is not one of the gateway's upstreams; add that as one if it should be reached")

// receive follows no redirect. It points the client back at the gateway, so that the next request is judged too.
func (g *Gateway) receive(x *exchange, r *http.Response) error {
	x.status = r.StatusCode
	if r.StatusCode == http.StatusSwitchingProtocols {
		return errors.New("it switched protocols unasked")
	}
	for _, name := range [...]string{approvalHeader, receiptHeader, "Alt-Svc"} {
		r.Header.Del(name)
	}
	if location := r.Header.Get("Location"); location != "" {
		if here, ok := g.redirect(x, location); ok {
			r.Header.Set("Location", here)
		} else if r.StatusCode/100 == 3 {
			return errElsewhere
		}
	}
	for i, links := range r.Header["Link"] {
		r.Header["Link"][i] = g.relink(x, links)
	}
	x.ReadCloser, r.Body = r.Body, &x.response
	return nil
}

func (x *exchange) fail(w http.ResponseWriter, err error) {
	x.failure = err
	x.refuse(w, &problem{
		Type: problemType + "upstream", Title: "caveat has no answer to pass on", Status: http.StatusBadGateway,
		Detail: fmt.Sprintf("The request to %s was allowed, but: %v.", x.url.Host, err),
	})
}

// outcome is partial wherever the upstream may have acted without saying so.
func (x *exchange) outcome() action.Outcome {
	network, failed := errors.AsType[*net.OpError](x.failure)
	switch {
	case failed && network.Op == "dial":
		return action.NeverRan
	case x.status >= http.StatusBadRequest:
		return action.Failed
	case !x.whole:
		return action.Partly
	case x.calls != nil:
		return rpcOutcome(x.output)
	}
	return action.Succeeded
}

// close tells the gate how a call ended.
func (g *Gateway) close(x *exchange, call *caveat.Event) {
	result := caveat.Event{
		Kind: action.KindResult, Adapter: call.Adapter, Session: call.Session, Actor: call.Actor, ID: call.ID, Cwd: call.Cwd, Outcome: x.outcome(),
	}
	// Bytes that are not UTF-8 are replaced, which is all that the error says.
	result.Output, _ = jsontext.AppendQuote(nil, x.output)
	if result.Outcome == action.Failed {
		result.Error = jsontext.Value(`"status ` + strconv.Itoa(x.status) + `"`)
	}
	if closed := g.gate.Check(result); closed.Err != nil {
		g.note("A result was not recorded", closed.Err.Error(), "")
	}
}

// buffers spare the proxy an allocation for each response.
type buffers struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
