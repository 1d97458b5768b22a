// Package gateway is a reverse proxy that puts each request before the gate. It builds the
// request that it would send, has exactly that judged, and refuses what has no one meaning.
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/listen"
)

const (
	// SessionHeader names a request's session. It is not forwarded.
	SessionHeader = "Caveat-Session"
	// DefaultSession is the same after a restart, so that a retry still finds its approval.
	DefaultSession = "gateway"
)

// Options say what a gateway reaches, and for whom.
type Options struct {
	Upstreams []config.Upstream
	// Session, unless empty, is the session of every request.
	Session string
	// Actor is who makes the requests, and Cwd is the workspace whose policy applies to them.
	Actor, Cwd string
	// Log is told what is held, and what fails.
	Log *log.Logger
}

// A Gateway is an [http.Handler].
type Gateway struct {
	Options
	gate  *caveat.Gate
	proxy *httputil.ReverseProxy
}

// New returns a gateway to the upstreams. One with no name takes every path, so it must be alone.
func New(gate *caveat.Gate, options Options) (*Gateway, error) {
	if len(options.Upstreams) == 0 {
		return nil, errors.New("the gateway has no upstream; give --upstream URL or --wallet URL, or add [upstreams.NAME] with a url to " + config.FileName)
	}
	named := map[string]bool{}
	for _, each := range options.Upstreams {
		if named[each.Name] || each.Name == "" && len(options.Upstreams) > 1 {
			return nil, errors.New("each of several upstreams needs a name of its own, as in --upstream github=https://api.github.com")
		}
		named[each.Name] = true
	}
	g := &Gateway{Options: options, gate: gate}
	g.proxy = &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { exchangeOf(r.In).rewrite(r.Out) },
		ModifyResponse: func(r *http.Response) error { return g.receive(exchangeOf(r.Request), r) },
		ErrorHandler:   func(w http.ResponseWriter, r *http.Request, err error) { exchangeOf(r).fail(w, err) },
		Transport:      newTransport(), ErrorLog: options.Log, BufferPool: new(buffers),
	}
	return g, nil
}

// newTransport has no Proxy, so no variable can send a request to another host.
func newTransport() *http.Transport {
	const patience = 30 * time.Second
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: patience}).DialContext, TLSHandshakeTimeout: patience,
		ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
	}
}

// Guarded returns the gateway behind [listen.Guard]. A request meant for a forward proxy names another host, and is told its real mistake.
func (g *Gateway) Guarded(hosts []string) http.Handler {
	guarded := listen.Guard(g, hosts...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := checkForm(r); refusal != nil {
			new(exchange).refuse(w, refusal)
			return
		}
		guarded.ServeHTTP(w, r)
	})
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{}
	event, refusal := g.read(x, w, r)
	if refusal != nil {
		x.refuse(w, refusal)
		return
	}
	event.Adapter, event.ID, event.Actor, event.Cwd = "gateway", rand.Text(), g.Actor, g.Cwd
	verdict := g.gate.Check(event)
	if !verdict.Decision.Proceeds() {
		held := heldProblem(&verdict)
		g.note(held.Title, verdict.Reason, verdict.Approval)
		x.refuse(w, held)
		return
	}
	if notice := verdict.Notice(); notice != "" {
		g.note("Passed", notice, "")
	}
	w.Header().Set(receiptHeader, verdict.Receipt)
	// The proxy panics to break off a response, and the call must be closed then too.
	defer g.close(x, &event)
	g.proxy.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x)))
}

// read fills in the exchange, and returns the event that stands for it.
func (g *Gateway) read(x *exchange, w http.ResponseWriter, r *http.Request) (event caveat.Event, refusal *problem) {
	if refusal := cmp.Or(checkForm(r), g.route(x, r.RequestURI)); refusal != nil {
		return event, refusal
	}
	if refusal := x.take(w, r); refusal != nil {
		return event, refusal
	}
	session := r.Header.Get(SessionHeader)
	if len(r.Header[SessionHeader]) > 1 || g.Session != "" && session != "" && session != g.Session {
		return event, refused(http.StatusBadRequest, "The request names a session other than the gateway's, or names two. Leave out the "+SessionHeader+" header.")
	}
	if x.upstream.System == config.Ethereum {
		event, refusal = g.walletEvent(r.Context(), x)
	} else {
		event, refusal = x.httpEvent()
	}
	event.Session = cmp.Or(g.Session, session, DefaultSession)
	return event, refusal
}

// route finds the upstream by the first segment of the path, and the address there by the rest.
func (g *Gateway) route(x *exchange, target string) *problem {
	path, query, _ := strings.Cut(target, "?")
	var names []string
	for i := range g.Upstreams {
		each := &g.Upstreams[i]
		if rest, ok := strings.CutPrefix(path, Prefix(each)); ok && (rest == "" || rest[0] == '/') {
			x.upstream = each
			return x.locate(rest, query)
		}
		names = append(names, Prefix(each))
	}
	return refused(http.StatusNotFound, fmt.Sprintf("No upstream is served at this path. Start it with one of %s.", strings.Join(names, ", ")))
}

// Prefix returns the path at which the gateway serves an upstream.
func Prefix(u *config.Upstream) string {
	if u.Name == "" {
		return ""
	}
	return "/" + u.Name
}
