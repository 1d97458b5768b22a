// Package codex speaks the formats of Codex: its hook protocol, its settings and the transcripts that it calls rollouts.
package codex

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/adapter/host"
)

// Name is the adapter and actor of Codex's events.
const Name = "codex"

var events = []host.Event{
	{Name: "PreToolUse", Moment: host.Before},
	{Name: "PostToolUse", Moment: host.After},
	{Name: "UserPromptSubmit", Moment: host.Prompt},
}

var tools = []host.Tool{
	{Names: "Bash", Kind: host.Shell, Subject: "command"},
	{Names: "PowerShell", Kind: host.PowerShell, Subject: "command"},
	{Names: "apply_patch", Kind: host.Patch, Subject: "command"},
	{Names: "view_image", Kind: host.Read, Subject: "path"},
}

// Host describes Codex. It takes a question for a failure of the hook, so it is never asked one.
func Host() *host.Host {
	return &host.Host{
		Name: Name, Title: "Codex", Programs: []string{"codex"}, Tested: "0.177.4",
		Events: events, Read: host.Payload(report), Tools: tools, MCP: host.Prefixed,
		Hold: host.Permission, Note: host.SystemMessage,
		Settings: host.Settings{
			Dir: ".codex", Variable: "CODEX_HOME", User: "hooks.json", Project: ".codex/hooks.json",
			Linux: requirementsFile, Mac: requirementsFile,
			Format: host.Entries{Entry: host.Blocking}, ManagedFormat: requirements{}, Switches: switches, Pending: pending,
			Next:  "start codex and trust caveat's three hooks when it asks, or under /hooks; until then it skips them without a word",
			Trust: "trust this project when Codex asks",
		},
		Reach: host.Reach{
			Asks:     "by a refusal with an approval id",
			Inline:   "shell commands, patches, images and MCP tools",
			Observed: "prompts and results, without exit codes; a tool that fails reports nothing",
			Unseen:   "what is typed into a running program (write_stdin), hosted web search, your own !commands",
		},
	}
}

type payload struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Agent   string `json:"agent_id"`

	ID       string         `json:"tool_use_id"`
	Parent   string         `json:"parent_tool_use_id"`
	Tool     string         `json:"tool_name"`
	Input    jsontext.Value `json:"tool_input"`
	Response jsontext.Value `json:"tool_response"`

	Prompt string `json:"prompt"`
}

func report(p *payload) host.Report {
	r := host.Report{
		Event: p.Event, Session: p.Session, Cwd: p.Cwd, ID: p.ID, Call: host.Call{Name: p.Tool, Input: p.Input},
		Output: p.Response, Prompt: p.Prompt, Delegated: p.Agent != "",
	}
	// A patch in a here-document is announced as a command, then again as a patch, and only that has a result.
	if p.Tool == "apply_patch" && p.Parent != "" {
		r.ID, r.Pass = p.Parent, "patch"
	}
	return r
}
