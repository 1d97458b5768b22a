// Package claude speaks Claude Code's formats: its hook protocol, its settings and its transcripts.
package claude

import (
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/copilot"
	"github.com/caveat-gate/caveat/internal/adapter/cursor"
	"github.com/caveat-gate/caveat/internal/adapter/host"
)

// Name is the host's name on the command line, and the adapter and actor of its events.
const Name = "claude"

var events = []host.Event{
	{Name: "PreToolUse", Moment: host.Before},
	{Name: "PostToolUse", Moment: host.After},
	{Name: "PostToolUseFailure", Moment: host.Failure},
	{Name: "UserPromptSubmit", Moment: host.Prompt},
	{Name: "ConfigChange", Moment: host.Reconfigured},
}

var tools = []host.Tool{
	{Names: "Bash", Kind: host.Shell, Subject: "command"},
	{Names: "PowerShell", Kind: host.PowerShell, Subject: "command"},
	{Names: "Read", Kind: host.Read, Subject: "file_path"},
	{Names: "NotebookRead", Kind: host.Read, Subject: "notebook_path"},
	{Names: "Grep", Kind: host.Search, Subject: "path", Glob: "glob"},
	{Names: "Write", Kind: host.Write, Subject: "file_path", Content: "content"},
	{Names: "Edit MultiEdit", Kind: host.Edit, Subject: "file_path", Content: "old_string new_string replace_all"},
	{Names: "NotebookEdit", Kind: host.Edit, Subject: "notebook_path", Content: "new_source"},
	{Names: "WebFetch", Kind: host.Fetch, Subject: "url"},
	// Their command is a prompt, such as "/review", not a program.
	{Names: "SlashCommand Skill", Kind: host.Other},
}

// Host describes Claude Code.
func Host() *host.Host {
	return &host.Host{
		Name: Name, Title: "Claude Code", Programs: []string{"claude"}, Tested: "2.1.358",
		Events: events, Read: host.Payload(report), Tools: tools, MCP: host.Prefixed,
		Hold: host.Permission, Note: host.SystemMessage, Vet: vet,
		Settings: host.Settings{
			Dir: ".claude", Variable: "CLAUDE_CONFIG_DIR", User: "settings.json", Project: ".claude/settings.local.json",
			Linux: "/etc/claude-code/managed-settings.d/caveat.json", Mac: "/Library/Application Support/ClaudeCode/managed-settings.d/caveat.json",
			Format: host.Entries{Entry: host.Blocking}, Switches: switches, Variables: variables,
			Trust: "trust this folder when Claude Code asks",
		},
		Reach: host.Reach{
			Asks:     "in its own prompt; headless, by a refusal with an approval id",
			Inline:   "shell, file, fetch and MCP tools, in subagents too; changes to its settings",
			Observed: "prompts, results, and whether a call ran after a question",
			Unseen:   "@file attachments, your own !commands, sessions started with --bare or --safe-mode",
		},
	}
}

type payload struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Mode    string `json:"permission_mode"`
	Agent   string `json:"agent_id"`

	ID     string         `json:"tool_use_id"`
	Tool   string         `json:"tool_name"`
	Input  jsontext.Value `json:"tool_input"`
	Server struct {
		Name string `json:"name"`
	} `json:"mcp_server"`
	Response    jsontext.Value `json:"tool_response"`
	Error       jsontext.Value `json:"error"`
	Interrupted bool           `json:"is_interrupt"`

	Prompt string `json:"prompt"`

	Source string `json:"source"`
	File   string `json:"file_path"`

	// These tell which host has sent it. The environment cannot, since one agent may start another.
	Transcript    jsontext.Value `json:"transcript_path"`
	Timestamp     jsontext.Value `json:"timestamp"`
	CopilotID     jsontext.Value `json:"sessionId"`
	CursorVersion jsontext.Value `json:"cursor_version"`
	Conversation  jsontext.Value `json:"conversation_id"`
}

func report(p *payload) host.Report {
	switch {
	case p.CursorVersion != nil, p.Conversation != nil && p.Mode == "":
		return host.Report{Guest: cursor.Host()}
	case p.CopilotID != nil, p.Timestamp != nil && p.Transcript == nil && p.ID == "" && p.Mode == "":
		return host.Report{Guest: copilot.Host()}
	}
	// A repository can set this, so it chooses only between a question and a refusal,
	// and the host refuses a question that nobody sees.
	attended := os.Getenv("CLAUDE_CODE_SESSION_ATTENDED")
	r := host.Report{
		Event: p.Event, Session: p.Session, Cwd: p.Cwd, ID: p.ID, Call: host.Call{Name: p.Tool, Input: p.Input, Server: p.Server.Name},
		// In dontAsk mode the host refuses whatever it would have asked about.
		Asks: attended != "0" && p.Mode != "dontAsk", Attended: attended == "1",
		Output: p.Response, Error: p.Error, Prompt: p.Prompt,
		// What a background agent or command reports is submitted as if the user had typed it.
		Delegated: p.Agent != "" || strings.Contains(p.Prompt, "<task-notification>"),
	}
	if p.Interrupted {
		r.Outcome = action.Partly
	}
	// A skill is no settings file, and the host lets no hook block an administrator's change.
	if p.Source != "skills" && p.Source != "policy_settings" {
		r.File = p.File
	}
	return r
}
