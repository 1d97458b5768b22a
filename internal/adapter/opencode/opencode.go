// Package opencode has the plugin through which OpenCode runs the hook, and reads what that sends.
package opencode

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/host"
)

var events = []host.Event{
	{Name: "tool.execute.before", Moment: host.Before},
	{Name: "tool.execute.after", Moment: host.After},
	// OpenCode has no such callback. The plugin makes it out of the event bus.
	{Name: "tool.execute.error", Moment: host.Failure},
	{Name: "chat.message", Moment: host.Prompt},
}

var tools = []host.Tool{
	{Names: "bash", Kind: host.Shell, Subject: "command", Dir: "workdir"},
	{Names: "read", Kind: host.Read, Subject: "filePath"},
	{Names: "grep", Kind: host.Search, Subject: "path", Glob: "include"},
	{Names: "write", Kind: host.Write, Subject: "filePath", Content: "content"},
	{Names: "edit multiedit", Kind: host.Edit, Subject: "filePath", Content: "oldString newString replaceAll"},
	{Names: "apply_patch patch", Kind: host.Patch, Subject: "patchText"},
	{Names: "webfetch", Kind: host.Fetch, Subject: "url"},
	// A task's command is a prompt, and the other names would be taken for an MCP server's.
	{Names: "task plan_enter plan_exit", Kind: host.Other},
}

// Host describes OpenCode. A plugin cannot put a question to the person.
func Host() *host.Host {
	return &host.Host{
		Name: "opencode", Title: "OpenCode", Programs: []string{"opencode"}, Tested: "1.19.5",
		Events: events, Read: host.Payload(report), Tools: tools, MCP: mcp, Hold: host.Decision,
		Settings: host.Settings{
			Dir: ".config/opencode", Variable: "XDG_CONFIG_HOME", Within: "opencode",
			User: "plugins/caveat.js", Project: ".opencode/plugins/caveat.js",
			Linux: "/etc/opencode/caveat.js", Mac: "/Library/Application Support/opencode/caveat.js",
			Format: plugin{}, Variables: []string{"OPENCODE_PURE"},
			Administer: `list the file under "plugin" in opencode.json in the same directory`,
		},
		Reach: host.Reach{
			Asks:     "by a refusal with an approval id",
			Inline:   "shell, file, patch, fetch and MCP tools, in subagents too",
			Observed: "prompts and results",
			Unseen:   "@file attachments, your own !commands, sessions started with --pure",
		},
	}
}

// A payload is a callback's two arguments, and what the plugin knows besides.
type payload struct {
	Type      string   `json:"type"`
	Directory string   `json:"directory"`
	Servers   []string `json:"servers"`
	// Root is the session from which a subagent's descends.
	Root  string `json:"root"`
	Input struct {
		Session string         `json:"sessionID"`
		ID      string         `json:"callID"`
		Tool    string         `json:"tool"`
		Args    jsontext.Value `json:"args"`
	} `json:"input"`
	Output struct {
		Args     jsontext.Value `json:"args"`
		Text     jsontext.Value `json:"output"`
		Content  jsontext.Value `json:"content"`
		Error    jsontext.Value `json:"error"`
		Metadata jsontext.Value `json:"metadata"`
		Parts    []struct {
			Text string `json:"text"`
			// Synthetic text is OpenCode's own, such as the content of an attached file.
			Synthetic bool `json:"synthetic"`
		} `json:"parts"`
	} `json:"output"`
}

func report(p *payload) host.Report {
	r := host.Report{
		Event: p.Type, Session: cmp.Or(p.Root, p.Input.Session), Cwd: p.Directory, ID: p.Input.ID,
		Call:   host.Call{Name: p.Input.Tool, Input: p.Output.Args, Servers: p.Servers},
		Output: p.Output.Text, Error: p.Output.Error, Delegated: p.Root != "" && p.Root != p.Input.Session,
	}
	event := "tool.execute.before"
	switch {
	case p.Output.Args != nil:
	case p.Output.Parts != nil:
		event = "chat.message"
	case p.Input.Args != nil:
		event, r.Call.Input = "tool.execute.after", p.Input.Args
	}
	r.Event = cmp.Or(r.Event, event)
	if r.Output == nil {
		r.Output = p.Output.Content
	}
	var shell struct {
		Exit int `json:"exit"`
	}
	if p.Input.Tool == "bash" && json.Unmarshal(p.Output.Metadata, &shell, jsontext.AllowInvalidUTF8(true)) == nil && shell.Exit != 0 {
		r.Outcome = action.Failed
	}
	var said []string
	for _, part := range p.Output.Parts {
		if part.Text != "" && !part.Synthetic {
			said = append(said, part.Text)
		}
	}
	r.Prompt = strings.Join(said, "\n")
	return r
}

func mcp(call host.Call, _ host.Place) (server, tool string, ok bool) {
	return host.Joined(call.Name, "_", call.Servers)
}
