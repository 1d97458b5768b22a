package model_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/camel/model"
)

const (
	key    = "test-key-value"
	schema = `{"type":"object","properties":{"n":{"type":"integer","minimum":1}}}`
	closed = `{"additionalProperties":false,"properties":{"n":{"type":"integer"}},"required":["n"],"type":"object"}`
)

func serve(t *testing.T, name string, handler http.HandlerFunc) *model.Endpoint {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	endpoint, err := model.Open(name, func(variable string) string {
		if strings.HasSuffix(variable, "_KEY") {
			return key
		}
		return server.URL
	})
	if err != nil {
		t.Fatal(err)
	}
	endpoint.Backoff = time.Millisecond
	return endpoint
}

func request() model.Request {
	return model.Request{System: "S", Schema: []byte(schema), Messages: []model.Message{
		{Role: model.User, Content: "U"}, {Role: model.Assistant, Content: "A"}, {Role: model.User, Content: "V"},
	}}
}

func TestDialects(t *testing.T) {
	const turns = `{"role":"user","content":"U"},{"role":"assistant","content":"A"},{"role":"user","content":"V"}`
	for _, c := range []struct{ name, path, header, body, answer, refusal, cut string }{
		{
			"openai/org/m", "/chat/completions", "Authorization",
			`{"messages":[{"role":"system","content":"S"},` + turns + `],"model":"org/m",` +
				`"response_format":{"json_schema":{"name":"answer","schema":` + closed + `,"strict":true},"type":"json_schema"}}`,
			`{"choices":[{"message":{"content":"{}","refusal":null},"finish_reason":"stop"}]}`,
			`{"choices":[{"message":{"content":null,"refusal":"no"},"finish_reason":"stop"}]}`,
			`{"choices":[{"message":{"content":"{"},"finish_reason":"length"}]}`,
		},
		{
			"anthropic/m", "/v1/messages", "X-Api-Key",
			`{"max_tokens":16000,"messages":[` + turns + `],"model":"m",` +
				`"output_config":{"format":{"schema":` + closed + `,"type":"json_schema"}},"system":"S"}`,
			`{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"{}"}],"stop_reason":"end_turn"}`,
			`{"content":[],"stop_reason":"refusal"}`,
			`{"content":[{"type":"text","text":"{"}],"stop_reason":"max_tokens"}`,
		},
		{
			"gemini/m", "/v1beta/models/m:generateContent", "X-Goog-Api-Key",
			`{"contents":[{"role":"user","parts":[{"text":"U"}]},{"role":"model","parts":[{"text":"A"}]},{"role":"user","parts":[{"text":"V"}]}],` +
				`"generationConfig":{"responseJsonSchema":` + schema + `,"responseMimeType":"application/json"},"systemInstruction":{"parts":[{"text":"S"}]}}`,
			`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"{}"}]},"finishReason":"STOP"}]}`,
			`{"promptFeedback":{"blockReason":"SAFETY"}}`,
			`{"candidates":[{"content":{"parts":[{"text":"{"}]},"finishReason":"MAX_TOKENS"}]}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			replies := make(chan string, 1)
			endpoint := serve(t, c.name, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if r.URL.Path != c.path || !strings.HasSuffix(r.Header.Get(c.header), key) || string(body) != c.body {
					t.Errorf("got %s %v\n%s\nwant\n%s", r.URL, r.Header, body, c.body)
				}
				_, _ = io.WriteString(w, <-replies)
			})
			for reply, want := range map[string]string{c.answer: "{}", c.refusal: "declined", c.cut: "cut off", "<html>": "format", "{}": "format"} {
				replies <- reply
				got, err := endpoint.Complete(t.Context(), request())
				if err != nil {
					got = err.Error()
				}
				if !strings.Contains(got, want) || strings.Contains(got, "hm") {
					t.Errorf("%s gave %q, want %q", reply, got, want)
				}
			}
		})
	}
}

func TestRetries(t *testing.T) {
	const slow = 0
	for name, c := range map[string]struct {
		statuses    []int
		after, want string
	}{
		"busy, then well":   {[]int{429, 529, 200}, "", "fine"},
		"slow, then well":   {[]int{slow, 200}, "", "fine"},
		"failing":           {[]int{500, 500, 500, 500, 500}, "", "(try 5): HTTP 500"},
		"a wrong key":       {[]int{401}, "", "‹key› is wrong; check the key"},
		"out of quota":      {[]int{429}, "3600", "HTTP 429"},
		"sent to elsewhere": {[]int{307}, "", "HTTP 307"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			endpoint := serve(t, "openai/m", func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				status := c.statuses[min(int(calls.Add(1)), len(c.statuses))-1]
				if status == slow {
					<-r.Context().Done()
					return
				}
				w.Header().Set("Retry-After", c.after)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"fine"}}],"error":{"message":"`+key+` is wrong"}}`)
			})
			if c.statuses[0] == slow {
				endpoint.Timeout = time.Second
			}
			got, err := endpoint.Complete(t.Context(), request())
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, key) || int(calls.Load()) != len(c.statuses) {
				t.Errorf("got %q after %d calls, want %q after %d", got, calls.Load(), c.want, len(c.statuses))
			}
		})
	}
}

func TestInterruptEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	endpoint := serve(t, "openai/m", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		time.AfterFunc(10*time.Millisecond, cancel)
	})
	endpoint.Backoff = time.Hour
	if _, err := endpoint.Complete(ctx, request()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOpenNamesWhatIsMissing(t *testing.T) {
	unset := func(string) string { return "" }
	for _, name := range []string{"", "gpt-5", "openai/", "other/m"} {
		if _, err := model.Open(name, unset); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	endpoint, _ := model.Open("gemini/m", unset)
	// Cancelled, so that nothing could be sent even if the check were lost.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := endpoint.Complete(ctx, request()); err == nil || !strings.Contains(err.Error(), "GEMINI_API_KEY") {
		t.Errorf("got %v", err)
	}
}

func TestAnOpenSchemaIsNotSentAsStrict(t *testing.T) {
	for _, property := range []string{`{"type":"object","additionalProperties":{"type":"string"}}`, `{}`, `{"type":"array","prefixItems":[]}`} {
		for name, forbidden := range map[string]string{"openai/m": `"strict":true`, "anthropic/m": "output_config"} {
			endpoint := serve(t, name, func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), forbidden) {
					t.Errorf("%s was sent %s", name, body)
				}
				_, _ = io.WriteString(w, `{"choices":[{}],"content":[]}`)
			})
			open := request()
			open.Schema = []byte(`{"type":"object","properties":{"p":` + property + `}}`)
			if _, err := endpoint.Complete(t.Context(), open); err != nil {
				t.Error(err)
			}
		}
	}
}
