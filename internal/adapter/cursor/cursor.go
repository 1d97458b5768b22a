// Package cursor speaks Cursor's hook protocol as its documentation gives it, and knows its settings.
package cursor

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

var events = []host.Event{
	{Name: "preToolUse", Moment: host.Before},
	// Some versions read a file without preToolUse.
	{Name: "beforeReadFile", Moment: host.Before},
	{Name: "postToolUse", Moment: host.After},
	{Name: "postToolUseFailure", Moment: host.Failure},
	{Name: "beforeSubmitPrompt", Moment: host.Prompt},
}

var extra = []host.Event{
	{Name: "beforeShellExecution", Moment: host.Before},
	{Name: "beforeMCPExecution", Moment: host.Before},
	{Name: "afterShellExecution", Moment: host.After},
	{Name: "afterMCPExecution", Moment: host.After},
	{Name: "UserPromptSubmit", Moment: host.Prompt},
}

// Cursor documents only the shell's arguments, so the others have each name that is known to be in use.
const path = "file_path path target_file"

var tools = []host.Tool{
	{Names: "Shell Bash", Kind: host.Shell, Subject: "command", Dir: "working_directory cwd"},
	{Names: "Read ReadFile", Kind: host.Read, Subject: path},
	{Names: "Grep rg", Kind: host.Search, Subject: path, Glob: "glob"},
	{Names: "Write", Kind: host.Write, Subject: path, Content: "content contents"},
	{Names: "Edit StrReplace MultiEdit", Kind: host.Edit, Subject: path, Content: "old_string new_string replace_all"},
	{Names: "EditNotebook", Kind: host.Edit, Subject: "target_notebook " + path, Content: "old_string new_string"},
	{Names: "ApplyPatch", Kind: host.Patch, Subject: "patch input"},
	{Names: "Delete", Kind: host.Delete, Subject: path},
	{Names: "WebFetch Fetch", Kind: host.Fetch, Subject: "url"},
}

// Host describes Cursor. It does not enforce a question on preToolUse, nor in every mode elsewhere, so it is never asked one.
func Host() *host.Host {
	return &host.Host{
		Name: "cursor", Title: "Cursor", Programs: []string{"cursor-agent", "cursor"},
		Events: events, Extra: extra, Read: host.Payload(report), Tools: tools, MCP: mcp, Hold: hold,
		// An entry that fails closed takes no output for a failure. An object may leave "permission" out.
		Silence: "{}\n",
		Settings: host.Settings{
			Dir: ".cursor", User: "hooks.json", Project: ".cursor/hooks.json",
			Linux: "/etc/cursor/hooks.json", Mac: "/Library/Application Support/Cursor/hooks.json",
			Format: host.Entries{Entry: entry, Flat: true, File: jsonedit.Commented},
			Trust:  "trust this workspace when Cursor asks",
		},
		Reach: host.Reach{
			Asks:     "by a refusal with an approval id",
			Inline:   "shell, file, fetch and MCP tools",
			Observed: "prompts and results",
			Unseen:   "Tab completions, attachments, cloud agents",
		},
	}
}

type payload struct {
	Event        string   `json:"hook_event_name"`
	Conversation string   `json:"conversation_id"`
	Session      string   `json:"session_id"`
	Parent       string   `json:"parent_conversation_id"`
	Cwd          string   `json:"cwd"`
	Roots        []string `json:"workspace_roots"`

	ID     string         `json:"tool_use_id"`
	Tool   string         `json:"tool_name"`
	Input  jsontext.Value `json:"tool_input"`
	Server string         `json:"mcp_server_name"`
	// Command and File are the subjects of the events for one kind of tool.
	Command jsontext.Value `json:"command"`
	File    jsontext.Value `json:"file_path"`

	Output      jsontext.Value `json:"tool_output"`
	ShellOutput jsontext.Value `json:"output"`
	MCPOutput   jsontext.Value `json:"result_json"`
	Error       jsontext.Value `json:"error_message"`
	Failure     string         `json:"failure_type"`
	Interrupted bool           `json:"is_interrupt"`

	Prompt string `json:"prompt"`
}

func report(p *payload) host.Report {
	r := host.Report{
		Event: p.Event, Session: cmp.Or(p.Parent, p.Conversation, p.Session), Cwd: p.Cwd, ID: p.ID,
		Call:   host.Call{Name: p.Tool, Input: host.Unwrap(p.Input), Server: p.Server},
		Output: p.Output, Error: p.Error, Prompt: p.Prompt, Delegated: p.Parent != "",
	}
	// A user's hook runs in Cursor's own directory, which says nothing about the call.
	if len(p.Roots) > 0 {
		r.Cwd = host.Within(p.Roots[0], p.Cwd)
	}
	switch p.Event {
	case "beforeShellExecution", "afterShellExecution":
		r.Call, r.Pass, r.Output = only("Shell", "command", p.Command), "shell", p.ShellOutput
	case "beforeReadFile":
		r.Call, r.Pass = only("Read", "file_path", p.File), "read"
	case "beforeMCPExecution", "afterMCPExecution":
		r.Call.Name, r.Pass, r.Output = "MCP:"+strings.TrimPrefix(p.Tool, "MCP:"), "mcp", p.MCPOutput
	}
	// Cursor files an edit under Write too, with arguments that it does not document.
	if r.Call.Name == "Write" && !hasContent(r.Call.Input) {
		r.Call.Name = "Edit"
	}
	// A read may have been announced only by the event that has no id.
	if r.Pass != "" || p.Tool == "Read" || p.Tool == "ReadFile" {
		r.ID = ""
	}
	switch {
	case p.Failure == "permission_denied":
		r.Outcome = action.NeverRan
	case p.Interrupted, p.Failure == "timeout":
		r.Outcome = action.Partly
	}
	return r
}

func hasContent(input jsontext.Value) bool {
	var write struct {
		Content  jsontext.Value `json:"content"`
		Contents jsontext.Value `json:"contents"`
	}
	return json.Unmarshal(input, &write, jsontext.AllowInvalidUTF8(true)) != nil || write.Content != nil || write.Contents != nil
}

// only returns a call with one argument.
func only(tool, member string, value jsontext.Value) host.Call {
	return host.Call{Name: tool, Input: jsontext.Value(`{"` + member + `":` + cmp.Or(string(value), "null") + "}")}
}

// mcp reads "MCP:tool" and "MCP:server:tool".
func mcp(call host.Call, place host.Place) (server, tool string, ok bool) {
	rest, ok := strings.CutPrefix(call.Name, "MCP:")
	if !ok && call.Server == "" {
		return host.Prefixed(call, place)
	}
	if server, tool, ok := strings.Cut(rest, ":"); ok {
		return server, tool, true
	}
	return call.Server, rest, true
}

func hold(decision, reason string) string {
	quoted := host.Quote(reason)
	return `{"permission":"` + decision + `","user_message":` + quoted + `,"agent_message":` + quoted + "}\n"
}

func entry(command string, moment host.Moment) host.Entry {
	return host.Entry{Command: command, Timeout: host.Timeout, FailClosed: moment == host.Before}
}
