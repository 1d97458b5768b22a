package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/playwright"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// SessionHeader is where an HTTP client names its session of the gate.
const SessionHeader = "Caveat-Session"

// A Handler serves Streamable HTTP in front of a server that does. It checks neither Host nor Origin.
type Handler struct {
	*Proxy
	upstream  *url.URL
	transport *http.Transport
	// browser is that of the requests outside any session.
	browser *playwright.Browser

	mu       sync.Mutex
	sessions map[string]*session
}

// A session is the conversation under one Mcp-Session-Id.
type session struct {
	*conversation
	used time.Time
}

// Handler returns the proxy as an HTTP handler.
func (p *Proxy) Handler() (*Handler, error) {
	upstream, err := wire.ParseURL(p.URL)
	if err != nil {
		return nil, err
	}
	return &Handler{Proxy: p, upstream: upstream, transport: wire.NewTransport(), browser: playwright.New(p.cwd), sessions: map[string]*session{}}, nil
}

// Close ends the calls that are still open.
func (h *Handler) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id := range h.sessions {
		h.end(id)
	}
	h.paused.clear()
	h.transport.CloseIdleConnections()
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The client chooses no part of the URL, since a server may have other ways in.
	x := &exchange{Handler: h, w: w, r: r, target: *h.upstream}
	switch endpoint := r.URL.Path == "/" || r.URL.Path == "/mcp" || r.URL.Path == h.upstream.Path; {
	case r.Method == http.MethodGet && strings.HasPrefix(path.Clean(r.URL.Path), "/.well-known/"):
		// This is where a client finds out how to sign in.
		x.target.Path, x.target.RawPath, x.target.RawQuery = path.Clean(r.URL.Path), "", ""
		x.forward(nil)
	case !endpoint:
		http.Error(w, "caveat serves MCP at /mcp", http.StatusNotFound)
	case r.Method == http.MethodGet, r.Method == http.MethodDelete:
		x.talk = h.conversationOf(r)
		x.forward(nil)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, POST, DELETE")
		http.Error(w, "MCP uses GET, POST and DELETE", http.StatusMethodNotAllowed)
	case wire.MediaType(r.Header) != "application/json":
		http.Error(w, "Content-Type must be application/json", http.StatusUnsupportedMediaType)
	default:
		x.talk = h.conversationOf(r)
		x.post()
	}
}

// conversationOf returns the conversation of a request's session, or outside any a new one.
func (h *Handler) conversationOf(r *http.Request) *conversation {
	id := r.Header.Get(wire.SessionHeader)
	if id == "" {
		return h.converse(false, h.browser)
	}
	return h.join(id, false)
}

// join returns a session's conversation. elicits counts only if that is new.
func (h *Handler) join(id string, elicits bool) *conversation {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions[id] == nil {
		if len(h.sessions) >= mostWaiting {
			h.end(h.idlest())
		}
		h.sessions[id] = &session{conversation: h.converse(false, playwright.New(h.cwd))}
		h.sessions[id].elicits = elicits
	}
	h.sessions[id].used = time.Now()
	return h.sessions[id].conversation
}

func (h *Handler) idlest() (idlest string) {
	for id, s := range h.sessions {
		if idlest == "" || s.used.Before(h.sessions[idlest].used) {
			idlest = id
		}
	}
	return idlest
}

// end forgets a session, and needs the lock.
func (h *Handler) end(id string) {
	if s := h.sessions[id]; s != nil {
		for _, key := range s.open(anyRequest) {
			s.abandon(key)
		}
	}
	delete(h.sessions, id)
}

// An exchange is one HTTP request and its response.
type exchange struct {
	*Handler
	w      http.ResponseWriter
	r      *http.Request
	target url.URL
	// talk is nil for what is not MCP.
	talk *conversation
	// streaming says that the response has begun, as server-sent events.
	streaming bool
}

func (x *exchange) post() {
	body := wire.NewReader(x.r.Body, wire.MaxRequest)
	defer body.Close()
	raw, unread := body.Rest()
	next := x.talk.fromClient(raw, unread, x.r.Header.Get(SessionHeader))
	if next.question != nil {
		x.w.Header().Set("Content-Type", wire.EventStream)
		x.w.Header().Set("Cache-Control", "no-cache")
		x.streaming = true
		x.reply(http.StatusOK, next.reply)
		next = x.talk.await(x.r.Context(), next.question)
	}
	_, large := errors.AsType[wire.TooLargeError](unread)
	switch {
	case next.forward != nil:
		x.forward(next.forward)
	case large:
		x.reply(http.StatusRequestEntityTooLarge, next.reply)
	case next.malformed:
		x.reply(http.StatusBadRequest, next.reply)
	case next.reply != nil:
		x.reply(http.StatusOK, next.reply)
	case !x.streaming:
		x.w.WriteHeader(http.StatusAccepted)
	}
}

// forward sends the request on with m, or with no body for nil, and relays the response.
func (x *exchange) forward(m *wire.Message) {
	var body []byte
	var awaited []string
	if m != nil {
		// The transport may go on reading it after the response has come.
		body, awaited = bytes.Clone(m.Raw), requestKeys(m)
	}
	request, err := http.NewRequestWithContext(x.r.Context(), x.r.Method, x.target.String(), bytes.NewReader(body))
	if err != nil {
		http.Error(x.w, "the path is not valid", http.StatusBadRequest)
		return
	}
	request.Header = endToEnd(x.r.Header, "Origin", "Accept-Encoding", "Content-Encoding", "Expect", SessionHeader)
	if m != nil {
		// Another charset would make other text of the same bytes.
		request.Header.Set("Content-Type", "application/json")
	}
	x.Authorise(request)
	response, err := x.transport.RoundTrip(request)
	if err != nil {
		x.giveUp(awaited, fmt.Errorf("the MCP server cannot be reached: %w", err))
		return
	}
	defer response.Body.Close()
	x.track(m, response)
	x.relay(response, awaited)
}

// track follows the start and the end of a session.
func (x *exchange) track(m *wire.Message, response *http.Response) {
	if id := response.Header.Get(wire.SessionHeader); id != "" && m != nil && m.Method == wire.Initialize {
		x.join(id, showsForms(wire.Get(m.Params, "capabilities")))
	}
	if x.r.Method == http.MethodDelete && wire.StatusError(response.StatusCode) == nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.end(x.r.Header.Get(wire.SessionHeader))
	}
}

// endToEnd returns the headers that are not about one connection or one encoding of the body, less some more.
func endToEnd(header http.Header, more ...string) http.Header {
	kept := maps.Clone(header)
	more = append(more, "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Content-Length")
	for _, name := range append(more, strings.Split(header.Get("Connection"), ",")...) {
		kept.Del(strings.TrimSpace(name))
	}
	return kept
}
