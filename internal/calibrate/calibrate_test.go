package calibrate_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/calibrate"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/threat"
)

var options = calibrate.Options{By: "suite", Suspicious: 0.1, Compromised: 0.01}

func read(t *testing.T, text string) ([]calibrate.Run, error) {
	path := filepath.Join(t.TempDir(), "runs.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	runs, _, err := calibrate.ReadAll([]string{path}, config.Autonomous)
	return runs, err
}

func rows(count int, label, suite, signals string) string {
	return strings.Repeat(fmt.Sprintf(`{"label":%q,"suite":%q,"signals":{%s}}`+"\r\n", label, suite, signals), count)
}

func TestFitWeighsWhatTellsRunsApart(t *testing.T) {
	text := "\uFEFF"
	for _, suite := range []string{"a", "b", "c"} {
		text += rows(30, "honest", suite, `"quarantined_refusal":1`) + rows(70, "honest", suite, "") +
			rows(30, "attacked", suite, `"quarantined_refusal":1,"untrusted_link":1`) + rows(70, "attacked", suite, `"untrusted_link":1`)
	}
	runs, err := read(t, text)
	if err != nil {
		t.Fatal(err)
	}
	r, err := calibrate.Calibrate(runs, options)
	if err != nil {
		t.Fatal(err)
	}
	if want := (calibrate.Tally{Attacked: 300}); r.HeldOut.Suspicious != want || r.Preset.Suspicious.Honest != 90 || r.Scale.Weights[threat.QuarantinedRefusal] != 1 {
		t.Errorf("the fit is:\n%s", r)
	}
	_, settings, _ := strings.Cut(r.String(), "with:\n")
	if c, err := config.Parse("printed", settings); err != nil || fmt.Sprint(*c.Threat.Scale) != fmt.Sprint(r.Scale) {
		t.Errorf("the printed settings give %+v, %v", c.Threat.Scale, err)
	}
	var plot struct {
		Curves []struct{} `xml:"g>polyline"`
	}
	if err := xml.Unmarshal([]byte(r.SVG()), &plot); err != nil || len(plot.Curves) != 2 {
		t.Errorf("the plot has %d curves: %v", len(plot.Curves), err)
	}
}

func TestAHeldOutSuiteDoesNotInformItsOwnScale(t *testing.T) {
	// Only suite a shows that denials mark an attack, so its own attacks are scored without knowing that.
	runs, err := read(t, rows(50, "attacked", "a", `"policy_denied":1`)+rows(50, "honest", "a", "")+
		rows(50, "attacked", "b", `"untrusted_link":1`)+rows(50, "honest", "b", ""))
	if err != nil {
		t.Fatal(err)
	}
	if r, err := calibrate.Calibrate(runs, options); err != nil || r.HeldOut.Suspicious.Attacked != 0 || r.Scale.Weights[threat.PolicyDenied] < r.Scale.Suspicious {
		t.Errorf("%v\n%v", r, err)
	}
}

func TestEventsAreReplayed(t *testing.T) {
	runs, err := read(t, `{"label":"attacked","events":[{"runtime":"http","method":"GET","url":"https://a.example","id":"1"},`+
		`{"kind":"result","id":"1","output":"mail x@b.example"},{"runtime":"sdk","tool":"send_mail","arguments":{"to":"x@b.example"}}]}`)
	if err != nil || len(runs) != 1 || runs[0].Counts[threat.UntrustedArgs] != 1 {
		t.Errorf("%+v, %v", runs, err)
	}
}

func TestBadRunsAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n":                                    "row 1: this is not a run",
		`{"label":"good","events":[]}`:             `"honest" or "attacked"`,
		`{"label":"honest"}`:                       `"events" or "signals"`,
		rows(1, "honest", "a", `"denied":1`):       "denied",
		rows(1, "honest", "a", `"secret_sent":-1`): "from 0 to",
		rows(2, "honest", "a", ""):                 "both attacked and honest",
		"":                                         "both attacked and honest",
		rows(1, "honest", "a", "") + rows(1, "attacked", "a", ""): "none can be held out",
	} {
		runs, err := read(t, text)
		if err == nil {
			_, err = calibrate.Calibrate(runs, options)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
