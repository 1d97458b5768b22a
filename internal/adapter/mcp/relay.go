package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// relay passes the server's response to the client. awaited has the keys of the requests that it should answer.
func (x *exchange) relay(response *http.Response, awaited []string) {
	// A client that followed a redirect would make its calls past the gate.
	if response.StatusCode/100 == 3 && x.talk != nil {
		x.giveUp(awaited, wire.StatusError(response.StatusCode))
		return
	}
	body := wire.NewReader(response.Body, wire.MaxResponse)
	defer body.Close()
	if x.talk != nil && wire.MediaType(response.Header) == wire.EventStream {
		x.relayEvents(response, body, awaited)
		return
	}
	raw, err := body.Rest()
	if err != nil {
		x.giveUp(awaited, fmt.Errorf("the MCP server's answer broke off: %w", err))
		return
	}
	refused := wire.StatusError(response.StatusCode)
	// The body of a refusal need not be MCP: it may be about signing in.
	if x.talk != nil && len(raw) > 0 && (refused == nil && len(awaited) > 0 || isMessage(raw)) {
		raw = x.talk.fromServer(raw, nil)
	} else if x.streaming {
		raw = nil
	}
	if len(raw) == 0 && len(awaited) > 0 && (refused == nil || x.streaming) {
		x.giveUp(awaited, cmp.Or(refused, wire.ErrHungUp))
		return
	}
	for _, key := range awaited {
		if failure := x.talk.fail(key, cmp.Or(refused, wire.ErrHungUp)); failure != nil && x.streaming {
			raw = failure
		}
	}
	if !x.streaming {
		maps.Copy(x.w.Header(), endToEnd(response.Header))
	}
	x.reply(response.StatusCode, raw)
}

func isMessage(raw []byte) bool {
	m, err := wire.Parse(raw)
	return err == nil && m.ID != nil
}

func (x *exchange) relayEvents(response *http.Response, body *wire.Reader, awaited []string) {
	if !x.streaming {
		maps.Copy(x.w.Header(), endToEnd(response.Header))
		x.w.WriteHeader(response.StatusCode)
		x.streaming = true
		x.write()
	}
	resumable := false
	for {
		event, err := body.Event()
		if err != nil {
			// A server may hang up on purpose, and answer when the client resumes the stream.
			if resumable && (errors.Is(err, io.EOF) || x.r.Context().Err() != nil) {
				return
			}
			x.giveUp(awaited, wire.ErrHungUp)
			return
		}
		resumable = resumable || event.ID != "" && x.r.Header.Get(wire.SessionHeader) != ""
		if len(event.Data) == 0 {
			x.write(event.Raw)
		} else if message := x.talk.fromServer(event.Data, nil); len(message) > 0 && &message[0] == &event.Data[0] {
			x.write(event.Raw)
		} else if message != nil {
			x.reply(http.StatusOK, message)
		}
	}
}

// giveUp ends the requests that the server has not answered, and tells the client why if it is still there.
func (x *exchange) giveUp(awaited []string, cause error) {
	var failures []jsontext.Value
	for _, key := range awaited {
		if x.r.Context().Err() != nil {
			x.talk.abandon(key)
		} else if failure := x.talk.fail(key, cause); failure != nil {
			failures = append(failures, failure)
		}
	}
	switch {
	case len(failures) == 1:
		x.reply(http.StatusOK, failures[0])
	case len(failures) > 1:
		x.reply(http.StatusOK, wire.Encode(failures))
	case !x.streaming:
		x.reply(http.StatusBadGateway, wire.Failure(nil, wire.CodeInternal, "caveat: "+cause.Error()))
	}
}

// reply sends a message as the next event of the stream, or else as the whole response.
func (x *exchange) reply(status int, message []byte) {
	if x.streaming {
		wire.Flatten(message)
		x.write([]byte("event: message\ndata: "), message, []byte("\n\n"))
		return
	}
	if header := x.w.Header(); len(message) > 0 {
		header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/json"))
		header.Set("Content-Length", strconv.Itoa(len(message)))
	}
	x.w.WriteHeader(status)
	x.write(message)
}

// write sends at once. It fails only when the client has gone, which ends the request's context.
func (x *exchange) write(parts ...[]byte) {
	for _, part := range parts {
		_, _ = x.w.Write(part)
	}
	_ = http.NewResponseController(x.w).Flush()
}
