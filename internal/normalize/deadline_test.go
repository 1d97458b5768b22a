package normalize_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/workspace"
)

func TestTheDeadlineChangesAnActOnlyIfItStoppedWork(t *testing.T) {
	home := t.TempDir()
	judge := func(event action.Event, within time.Duration) action.Act {
		event.Cwd = home
		act, err := normalize.Event(event, &call.Trace{
			Facts:  workspace.New(workspace.Machine{Home: home, Getenv: func(string) (string, bool) { return "", false }}),
			Digest: func(string) string { return "digest" }, Deadline: time.Now().Add(within),
		}, normalize.NewLibrary(home))
		if err != nil {
			t.Fatal(err)
		}
		return act
	}
	request := action.Event{Runtime: action.RuntimeHTTP, Method: "POST", URL: "https://example.com/orders", Body: `{"a":1}`}
	if late := judge(request, -time.Hour); !reflect.DeepEqual(late, judge(request, time.Hour)) {
		t.Errorf("a slow judgement gave another act: %+v", late)
	}
	late := judge(action.Event{Runtime: action.RuntimeShell, Command: strings.Repeat("ls;", 100)}, -time.Hour)
	if !late.Actions[len(late.Actions)-1].Has(action.Unreadable) {
		t.Errorf("work that was stopped passes for whole: %+v", late)
	}
}
