package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
)

const (
	// defaultTimeout leaves a reasoning model time to think.
	defaultTimeout = 3 * time.Minute
	tries          = 5
	// longestWait bounds Retry-After. A provider that asks for more is out of quota, not busy.
	longestWait = time.Minute
	// maxReply is many times what any model writes in one turn.
	maxReply = 8 << 20
)

// An Endpoint is a model behind a provider's HTTP API. It tries five times, with growing waits,
// when the provider is busy, failing or slow.
type Endpoint struct {
	// URL is the API's base, such as http://localhost:11434/v1.
	URL string
	Key string
	// Timeout bounds each try. The default is three minutes.
	Timeout time.Duration
	// Backoff is the first wait between tries, which then doubles. The default is half a second.
	Backoff time.Duration

	provider provider
	name     string
}

// A provider is one dialect of the API.
type provider struct {
	// keyVariable and urlVariable are the ones that the vendor's own SDK reads.
	keyVariable, urlVariable, url string
	// encode sets the headers, and returns the path and the body.
	encode func(e *Endpoint, request Request, header http.Header) (string, any)
	decode func(body []byte) (string, error)
}

// Open returns the endpoint for a name such as "openai/gpt-5", with the key and base URL that getenv
// gives for the provider's usual variables. The providers are anthropic, gemini and openai.
func Open(name string, getenv func(string) string) (*Endpoint, error) {
	vendor, model, _ := strings.Cut(name, "/")
	var p provider
	switch vendor {
	case "anthropic":
		p = provider{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", encodeAnthropic, decodeAnthropic}
	case "gemini":
		p = provider{"GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", encodeGemini, decodeGemini}
	case "openai":
		p = provider{"OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", encodeOpenAI, decodeOpenAI}
	}
	if p.url == "" || model == "" {
		return nil, fmt.Errorf("%q is not a model's name; write anthropic/MODEL, gemini/MODEL, or openai/MODEL for any OpenAI-compatible service", name)
	}
	return &Endpoint{URL: cmp.Or(getenv(p.urlVariable), p.url), Key: strings.TrimSpace(getenv(p.keyVariable)), provider: p, name: model}, nil
}

// Complete implements [Model].
func (e *Endpoint) Complete(ctx context.Context, request Request) (string, error) {
	if e.Key == "" && e.URL == e.provider.url {
		return "", fmt.Errorf("the model %s needs a key; set %s", e.name, e.provider.keyVariable)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	path, message := e.provider.encode(e, request, header)
	body, err := json.Marshal(message, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "", err
	}
	wait := cmp.Or(e.Backoff, 500*time.Millisecond)
	for try := 1; ; try++ {
		reply, err := e.post(ctx, path, header, body)
		if err == nil {
			return e.provider.decode(reply)
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		busy, passing := errors.AsType[*passingError](err)
		if !passing || try == tries || busy.after > longestWait {
			return "", fmt.Errorf("asking the model %s (try %d): %w", e.name, try, err)
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(max(busy.after, wait+rand.N(wait/2+1))):
			wait *= 2
		}
	}
}

// A passingError may be gone at the next try, after the wait that the provider asked for.
type passingError struct {
	error
	after time.Duration
}

func (e *Endpoint) post(ctx context.Context, path string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(e.URL, "/")+path, bytes.NewReader(body))
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("its URL must be like https://host/path")
	}
	request.Header = header
	client := http.Client{
		Timeout: cmp.Or(e.Timeout, defaultTimeout),
		// A redirect would carry the key, in a header that net/http does not know to be one, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, &passingError{error: err}
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch status := response.StatusCode; {
	case err != nil:
		return nil, &passingError{error: err}
	case len(reply) > maxReply:
		return nil, fmt.Errorf("its reply is over %d MiB", maxReply>>20)
	case status == http.StatusOK:
		return reply, nil
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32)
		return nil, &passingError{e.complaint(status, reply), time.Duration(seconds) * time.Second}
	default:
		return nil, e.complaint(status, reply)
	}
}

// complaint words an error response. All three providers put the cause in error.message.
func (e *Endpoint) complaint(status int, body []byte) error {
	var reply struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &reply) // a proxy's error page has only its status to tell
	text := cmp.Or(reply.Error.Message, http.StatusText(status))
	if e.Key != "" {
		text = strings.ReplaceAll(text, e.Key, "‹key›")
	}
	text = fmt.Sprintf("HTTP %d: %.300s", status, action.Printable(text))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		text += "; check the key"
	case http.StatusNotFound:
		text += "; check the model's name and URL"
	}
	return errors.New(text)
}

func unmarshal(body []byte, reply any) error {
	if err := json.Unmarshal(body, reply, jsontext.AllowInvalidUTF8(true)); err != nil {
		return errShape
	}
	return nil
}

var (
	errShape = errors.New("the model's reply is not in its provider's format; check the provider and the URL")
	errCut   = errors.New("the model's reply was cut off at its length limit; ask for less at a time")
)
