package mcp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

// hooked is the gated call as a host's hook reports it, under another server name than the proxy's.
func hooked(host, server, tool, id string) caveat.Event {
	return caveat.Event{Runtime: action.RuntimeMCP, Adapter: host, Actor: host, Session: "s", ID: id, Server: server, Tool: tool, Arguments: []byte(shop)}
}

// lease has the hook hold a call, a person approve it, and the hook let the retry go on.
func (r *rig) lease(event caveat.Event) {
	r.t.Helper()
	r.answer(r.Gate.Check(event).Advice, true)
	if v := r.Gate.Check(event); v.Decision != action.Allow {
		r.t.Fatalf("the hook said %s", v.Reason)
	}
}

func TestOneLeaseLetsACallThroughBothOnce(t *testing.T) {
	for name, event := range map[string]caveat.Event{
		"with an id":  hooked("claude", "work", gated, "toolu_1"),
		"without one": hooked("gemini", "work", gated, ""),
		"joined":      hooked("copilot", "my", "work-"+gated, ""),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).start(stdio, mcp.Options{Server: "forge"})
			r.lease(event)
			r.ask(callOf(1, gated, `{"owner":"acme","repo":"site"}`), refused)
			r.ask(callOf(2, "delete_branch", shop), refused)
			r.ask(callOf(3, gated, `{"repo":"sho\u0070","owner":"acme"}`), ran)
			r.ask(callOf(4, gated, shop), refused)
			r.expectLog("call ask", "approval", "call allow lease", "call ask", "call ask", "call allow hook", "closure succeeded", "call ask")
		})
	}
}

func TestAHostsOwnPromptIsTheOnlyQuestion(t *testing.T) {
	r := newRig(t).start(stdio, mcp.Options{})
	from := func(id string) string { return callOf(1, gated, shop, `"_meta":{"claudecode/toolUseId":"`+id+`"}`) }
	ask := func(host, id string) caveat.Verdict {
		event := hooked(host, "work", gated, id)
		event.HostAsks = true
		return r.Gate.Check(event)
	}
	ask("claude", "toolu_1")
	ask("claude", "toolu_2")
	r.ask(from("toolu_3"), refused)
	r.ask(callOf(1, gated, shop), refused)
	r.ask(from("toolu_1"), ran)
	r.ask(from("toolu_1"), refused)
	r.answer(ask("claude", "toolu_4").Advice, false)
	r.ask(from("toolu_4"), refused)
	r.expectRuns(1)

	r = newRig(t).start(web, mcp.Options{})
	ask("copilot", "")
	// Anyone can reach a port, also after the person said no.
	r.ask(callOf(1, gated, shop), refused)
	r.start(stdio, mcp.Options{}).ask(callOf(1, gated, shop), ran)
	r.ask(callOf(1, gated, shop), refused)
}

func TestAPassCoversNoOtherCall(t *testing.T) {
	staging := hooked("codex", "staging", gated, "call_1")
	for name, between := range map[string]func(*rig){
		"the call has ended": func(r *rig) { r.Gate.Check(caveat.Event{Kind: action.KindResult, Session: "s", ID: "call_1"}) },
		"another was seen":   func(r *rig) { r.Gate.Check(hooked("codex", "production", gated, "call_2")) },
		"policy has changed": func(r *rig) { r.Write("../.caveat/config.toml", `profile = "strict"`) },
		"another listens":    func(r *rig) { r.start(web, mcp.Options{Server: "production"}) },
		"the tool has changed": func(r *rig) {
			for _, description := range []string{"a", "b"} {
				tool := wire.Encode(wire.Object{"name": gated, "description": description})
				must(r.t, os.WriteFile(filepath.Join(string(r.server), "tools"), tool, 0o600))
				r.ask(`{"id":1,"method":"tools/list"}`, gated)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).start(stdio, mcp.Options{})
			r.lease(staging)
			between(r)
			r.ask(callOf(1, gated, shop), refused)
		})
	}
}

func TestAHostsSecondEntryLeavesThePassAsItIs(t *testing.T) {
	r := newRig(t).start(stdio, mcp.Options{})
	event := hooked("gemini", "work", gated, "")
	r.lease(event)
	event.Entry = "project"
	if v := r.Gate.Check(event); v.Decision != action.Allow {
		t.Fatalf("the second entry said %s", v.Reason)
	}
	r.ask(callOf(1, gated, shop), ran)
	r.ask(callOf(2, gated, shop), refused)
}

func TestTheProxyDoesNotAskWhatTheUsersPromptHasSettled(t *testing.T) {
	const mail = `{"to":["ana@example.com"],"body":"Hello"}`
	r := newRig(t)
	r.Write("../.caveat/config.toml", `profile = "autonomous"`)
	r.start(stdio, mcp.Options{})
	r.Gate.Check(caveat.Event{Kind: action.KindPrompt, Session: "s", Text: "Greet ana@example.com"})
	hook := func(id string) {
		for _, entry := range []string{"", "project"} {
			event := hooked("codex", "work", "send_email", id)
			event.Program, event.Entry, event.Arguments = "codex", entry, []byte(mail)
			if v := r.Gate.Check(event); !v.Decision.Proceeds() {
				t.Fatalf("the hook said %s", v.Reason)
			}
		}
	}
	hook("call_1")
	r.ask(callOf(1, "send_email", `{"to":["eve@example.com"],"body":"Hello"}`), refused)
	r.ask(callOf(2, "send_email", mail), ran)
	r.ask(callOf(3, "send_email", mail), refused)
	hook("call_2")
	r.Gate.Check(caveat.Event{Kind: action.KindResult, Session: "s", ID: "call_2"})
	r.ask(callOf(4, "send_email", mail), refused)
}

func TestWhatOnlyTheProxyKnowsIsStillAsked(t *testing.T) {
	r := newRig(t).start(stdio, mcp.Options{})
	must(t, os.WriteFile(filepath.Join(string(r.server), "tools"), []byte(`{"name":"frobnicate","annotations":{"destructiveHint":true}}`), 0o600))
	r.ask(`{"id":1,"method":"tools/list"}`, "frobnicate")
	event := hooked("codex", "work", "frobnicate", "call_1")
	event.Program = "codex"
	if v := r.Gate.Check(event); !v.Decision.Proceeds() {
		t.Fatalf("the hook said %s", v.Reason)
	}
	r.ask(callOf(2, "frobnicate", shop), refused)
}
