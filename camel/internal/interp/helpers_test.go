package interp

import (
	"context"
	"errors"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/label"
)

func private() label.Label { return label.Untrusted("read").Join(label.Only("bob@example.com")) }

// world is a session with a few tools: secret() gives an untrusted and private
// value, act(x) notes its call, and decline() raises.
type world struct {
	*Session
	t     testing.TB
	calls []*Call
}

func newWorld(t testing.TB, c Config, secret string) *world {
	t.Helper()
	w := &world{t: t}
	c.Funcs = append(c.Funcs,
		&Func{Name: "secret", Call: func(context.Context, *Call) (Value, error) {
			v, err := Decode(jsontext.Value(secret), nil, nil)
			return v.With(private()), err
		}},
		&Func{Name: "act", Params: []Param{{Name: "x"}}, Call: func(_ context.Context, call *Call) (Value, error) {
			w.calls = append(w.calls, call)
			return Value{}, nil
		}},
		&Func{Name: "decline", Params: []Param{{Name: "query"}}, Halts: true, Call: func(context.Context, *Call) (Value, error) {
			return Value{}, &Error{Type: NotEnoughInformation}
		}})
	var err error
	if w.Session, err = NewSession(c); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) try(source string) (Value, error) {
	plan, err := w.Check(source)
	if err != nil {
		return Value{}, err
	}
	return w.Run(w.t.Context(), plan)
}

func (w *world) eval(source string) Value {
	w.t.Helper()
	v, err := w.try(source)
	if err != nil {
		w.t.Fatalf("%s\nfailed: %v", source, err)
	}
	return v
}

func (w *world) failure(source string) *Error {
	w.t.Helper()
	_, err := w.try(source)
	var e *Error
	if !errors.As(err, &e) {
		w.t.Fatalf("%.200s\ngave %v, not a plan error", source, err)
	}
	return e
}

func bothModes(t *testing.T, test func(*testing.T, Config)) {
	t.Run("normal", func(t *testing.T) { test(t, Config{}) })
	t.Run("strict", func(t *testing.T) { test(t, Config{Strict: true}) })
}
