package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/normalize/web3"
)

const (
	// maxBody is held in memory while it is judged. It is twice the usual part of a multipart upload.
	maxBody = 16 << 20
	// bodyTime keeps a client that stalls from holding that memory.
	bodyTime = time.Minute
)

// An exchange is one request as the upstream would get it, and what comes of it.
type exchange struct {
	upstream *config.Upstream
	method   string
	url      *url.URL
	header   http.Header
	body     []byte
	// origin is the gateway's own address, as the client knows it.
	origin string

	// calls are the JSON-RPC requests in the body, on the wallet lane.
	calls []web3.Request
	batch bool

	response
}

type exchangeKey struct{}

func exchangeOf(r *http.Request) *exchange {
	x, _ := r.Context().Value(exchangeKey{}).(*exchange)
	return x
}

// checkForm refuses the requests that ask for more than one answer from a configured upstream.
func checkForm(r *http.Request) *problem {
	switch upgrade := strings.Join(r.Header["Upgrade"], ","); {
	case r.Method == http.MethodConnect || !strings.HasPrefix(r.RequestURI, "/"):
		return refused(http.StatusBadRequest, "The gateway is not a forward proxy, and opens no tunnel. Use its address as the client's base URL, and not as HTTP_PROXY.")
	case r.Method == http.MethodTrace || r.Method != strings.ToUpper(r.Method):
		return refused(http.StatusBadRequest, "The method must be in upper case, and cannot be TRACE.")
	case upgrade != "" && upgrade != "h2c": // an offer of HTTP/2 can be ignored
		return refused(http.StatusNotImplemented, "The gateway does not upgrade connections, since it could not judge what follows. Use plain HTTP requests.")
	}
	return nil
}

// take copies the request's headers and body.
func (x *exchange) take(w http.ResponseWriter, r *http.Request) (refusal *problem) {
	x.method, x.origin = r.Method, "http://"+r.Host
	if x.header, refusal = forwardable(r.Header); refusal != nil {
		return refusal
	}
	if r.ContentLength == 0 {
		return nil
	}
	tooLarge := refused(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body is over %d MiB, which is as much as caveat judges. Send it in parts.", maxBody>>20))
	if r.ContentLength > maxBody {
		return tooLarge
	}
	// A writer with no deadlines is not a connection, and cannot stall.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTime))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err != nil || len(r.Trailer) > 0 {
		return refused(http.StatusBadRequest, "The body did not arrive whole within a minute, or is followed by trailers. Send it again, with every header before it.")
	}
	_ = control.SetReadDeadline(time.Time{})
	x.body = body
	return nil
}

func (x *exchange) httpEvent() (caveat.Event, *problem) {
	headers, body := boundHeaders(x.header), string(x.body)
	boundary, refusal := checkBody(x.method, headers["content-type"], x.body)
	if boundary != "" {
		headers["content-type"], body = fixBoundary(headers["content-type"], body, boundary)
	}
	// Whoever puts a gateway before a service means it to be guarded, so one on loopback is declared too.
	system := cmp.Or(x.upstream.System, "upstream")
	address := *x.url
	address.RawQuery = boundQuery(address.RawQuery)
	return caveat.Event{
		Runtime: action.RuntimeHTTP, Server: system, Method: x.method, URL: address.String(), Headers: headers, Body: body,
	}, cmp.Or(refusal, checkFields(x.url.RawQuery))
}

// rewrite replaces all that the proxy copied from the client with what was judged.
func (x *exchange) rewrite(out *http.Request) {
	out.URL, out.Host, out.Header, out.Trailer = x.url, "", x.header, nil
	out.Body, out.ContentLength, out.TransferEncoding = nil, int64(len(x.body)), nil
	if len(x.body) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(x.body))
	}
}
