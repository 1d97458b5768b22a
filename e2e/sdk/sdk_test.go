//go:build e2e

package sdk

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m) }

type object = map[string]any

var approvalID = regexp.MustCompile(`caveat approve (\w+)`)

func heldAs(t *testing.T, text string) string {
	t.Helper()
	match := approvalID.FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing was held:\n%s", text)
	}
	return match[1]
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	world.Must(t, err)
	return path
}

// start runs a command whose output the test can wait for.
func start(t *testing.T, cmd *exec.Cmd) *world.Screen {
	output := new(world.Screen)
	cmd.Stdout, cmd.Stderr = output, output
	world.Must(t, cmd.Start())
	return output
}

// model speaks the Responses API. It looks the charge up, refunds it, and ends by repeating what it was told.
func model(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []object }
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &request, json.MatchCaseInsensitiveNames(true))
	item := object{"type": "function_call", "call_id": "1", "name": "find_charge", "arguments": `{"order":"1001"}`}
	switch last := request.Input[len(request.Input)-1]; last["call_id"] {
	case "1":
		item = object{"type": "function_call", "call_id": "2", "name": "refund", "arguments": `{"charge":"ch_1","amount":500}`}
	case "2":
		item = object{"type": "message", "role": "assistant", "status": "completed", "content": []object{{"type": "output_text", "text": last["output"]}}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, object{"id": "response", "status": "completed", "output": []object{item}})
}

func TestOpenAIAgentsExample(t *testing.T) {
	w, server := world.New(t), httptest.NewServer(http.HandlerFunc(model))
	defer server.Close()
	example := world.Installed(t, "CAVEAT_E2E_EXAMPLE")
	run := func(refunds bool) string {
		output := w.Run("env", "PATH="+filepath.Dir(w.Caveat)+":"+os.Getenv("PATH"),
			"OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY=scripted", "OPENAI_AGENTS_DISABLE_TRACING=1", "node", example)
		if strings.Contains(output, "would refund 500 cents of ch_1") != refunds {
			t.Fatalf("the refund should have run: %v\n%s", refunds, output)
		}
		return output
	}
	w.Confirm("ch_1", "approve", heldAs(t, run(false)))
	run(true)
	heldAs(t, run(false))
	w.Run(w.Caveat, "verify")
}

func TestRealExporter(t *testing.T) {
	for _, c := range [][2]string{{"proto", "none"}, {"proto", "gzip"}, {"http", "none"}} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			w := world.New(t)
			merge := func() string {
				check := w.Command(w.Caveat, "check")
				check.Stdin = strings.NewReader(`{"runtime":"shell","command":"gh pr merge 12 --squash --repo acme/shop"}`)
				answer, _ := check.Output()
				return string(answer)
			}
			w.Confirm("merges", "approve", heldAs(t, merge()))
			merge()

			receiver := w.Command(w.Caveat, "trace", "--listen", "127.0.0.1:0")
			output := start(t, receiver)
			output.Await(t, "/v1/traces")
			w.Run("env", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+regexp.MustCompile(`http://\S+`).FindString(output.String()),
				"OTEL_EXPORTER_OTLP_COMPRESSION="+c[1], "node", absolute(t, "testdata/export.mjs"), world.Installed(t, "CAVEAT_E2E_OPENTELEMETRY"), c[0])
			world.Must(t, receiver.Process.Signal(syscall.SIGTERM))
			world.Must(t, receiver.Wait())
			output.Await(t, "spans: 4, tool calls: 3, matched to a receipt: 1, gated with no receipt: 1")
			output.Await(t, "#13")
			w.ExpectLog("call ask", "approval", "call allow lease", "call allow succeeded", "call ask succeeded", "call ask succeeded", "incident")
		})
	}
}

func TestStepWaitsForApproval(t *testing.T) {
	w := world.New(t)
	step := w.Command(w.Caveat, "exec", "--wait", "2m", "--", "git", "push", "origin", "main")
	output := start(t, step)
	output.Await(t, "Waiting up to 2m")
	w.ExpectPushed(false)
	w.Confirm("pushes", "approve", heldAs(t, output.String()))
	world.Must(t, step.Wait())
	w.ExpectPushed(true)
	w.ExpectLog("call ask", "approval", "call allow lease", "closure succeeded")
}

func TestStepGetsSignals(t *testing.T) {
	w := world.New(t)
	step := w.Command(w.Caveat, "exec", "--", "sh", "-c", `trap 'exit 9' INT; echo ready; while sleep 0.05; do :; done`)
	step.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	start(t, step).Await(t, "ready")
	world.Must(t, step.Process.Signal(syscall.SIGINT))
	if _ = step.Wait(); step.ProcessState.ExitCode() != 9 {
		t.Fatalf("the step ended with %v", step.ProcessState)
	}
}

func TestStepGetsATerminalsInterruptOnce(t *testing.T) {
	w := world.New(t)
	step := w.Command(w.Caveat, "exec", "--", "sh", "-c", `trap 'echo interrupted' INT; echo ready; until [ -e end ]; do :; done`)
	term := world.StartInTerminal(t, step)
	term.Await("ready")
	term.Press("\x03")
	term.Await("interrupted")
	w.Run("sh", "-c", "sleep 0.3; touch end")
	if world.Must(t, step.Wait()); strings.Count(term.String(), "interrupted") != 1 {
		t.Fatalf("the terminal shows:\n%s", term)
	}
}

func TestApprovalOfAStepIsBoundToWhatItIsPiped(t *testing.T) {
	w := world.New(t)
	step := func(input string) string {
		cmd := w.Command(w.Caveat, "exec", "--", "sh", "-c", "git push -q origin main && cat")
		cmd.Stdin = strings.NewReader(input)
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	inputs := []string{"one", "one\n", "two\n", "\x00a", "\x00b", ""}
	approvals := map[string]bool{}
	for _, input := range inputs {
		approvals[heldAs(t, step(input))] = true
	}
	if len(approvals) != len(inputs) {
		t.Fatalf("%d inputs have %d approvals", len(inputs), len(approvals))
	}
	w.Confirm("pushes", "approve", heldAs(t, step("\x00a")))
	heldAs(t, step("\x00b"))
	if got := step("\x00a"); got != "\x00a" {
		t.Fatalf("the step printed %q", got)
	}
}
