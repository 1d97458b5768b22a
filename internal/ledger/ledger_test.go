package ledger

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/receipt"
)

type fixture struct {
	*Ledger
	t testing.TB
}

func newFixture(t testing.TB) fixture { return fixture{must(Open(t.TempDir())), t} }

// restarted returns the ledger as the next process finds it.
func (f fixture) restarted() fixture { return fixture{must(Open(f.dir)), f.t} }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func judged(decision action.Decision, args ...string) Call {
	act := action.Act{Flow: action.Step{Op: action.OpCall, Args: args}}
	encoded := must(act.Encode())
	return Call{Body: &receipt.Body{
		Decision: decision, Act: encoded, Fingerprint: action.Fingerprint(encoded), EffectKey: act.EffectKey(),
		Actor: "agent", Session: "s", Workspace: "/shop", Policy: "p", Destination: "main",
	}}
}

func (f fixture) pass(args ...string) store.Record {
	return must(f.Call(judged(action.Allow, args...)))
}

// push records the one gated act, after any changes to it.
func (f fixture) push(changes ...func(*Call)) store.Record {
	call := judged(action.Ask, "push", "hunter2")
	for _, change := range changes {
		change(&call)
	}
	return must(f.Call(call))
}

func inSession(session string) func(*Call) { return func(c *Call) { c.Session = session } }

func (f fixture) expect(want action.Decision, got store.Record) store.Record {
	f.t.Helper()
	if got.Says.Decision != want {
		f.t.Fatalf("decided %s, want %s", got.Says.Decision, want)
	}
	return got
}

// verified checks both the log and its bundle.
func (f fixture) verified() receipt.Report {
	f.t.Helper()
	var bundle bytes.Buffer
	if _, err := f.Verify(receipt.Pins{}); err != nil {
		f.t.Fatal(err)
	}
	must(f.Export(&bundle, Extract{}))
	return must(receipt.Verify(&bundle, receipt.Pins{Key: f.Key()}))
}

func (f fixture) onDisk(text string) (found bool) {
	check(filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		found = found || err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte(text))
		return err
	}))
	return found
}

func BenchmarkCall(b *testing.B) {
	for _, decision := range []action.Decision{action.Allow, action.Ask} {
		b.Run(string(decision), func(b *testing.B) {
			f, call := newFixture(b), judged(decision, "git", "push")
			for b.Loop() {
				body := *call.Body
				must(f.Call(Call{Body: &body}))
			}
		})
	}
}
