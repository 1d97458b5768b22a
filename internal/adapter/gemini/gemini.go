// Package gemini speaks the hook protocol of Gemini CLI, and knows its settings.
package gemini

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

var events = []host.Event{
	{Name: "BeforeTool", Moment: host.Before},
	{Name: "AfterTool", Moment: host.After},
	{Name: "BeforeAgent", Moment: host.Prompt},
}

var tools = []host.Tool{
	{Names: "run_shell_command", Kind: host.Shell, Subject: "command", Dir: "dir_path directory"},
	{Names: "read_file", Kind: host.Read, Subject: "file_path absolute_path"},
	{Names: "read_many_files", Kind: host.Search, Subject: "include paths"},
	{Names: "grep_search search_file_content", Kind: host.Search, Subject: "dir_path path", Glob: "include_pattern include"},
	{Names: "write_file", Kind: host.Write, Subject: "file_path", Content: "content"},
	{Names: "replace", Kind: host.Edit, Subject: "file_path", Content: "old_string new_string allow_multiple"},
	{Names: "web_fetch", Kind: host.Fetch, Subject: "prompt url"},
}

// Host describes Gemini CLI. A question hangs it when nobody is there, and a hook cannot tell, so it is never asked one.
func Host() *host.Host {
	return &host.Host{
		Name: "gemini", Title: "Gemini CLI", Programs: []string{"gemini"}, Tested: "0.72.0",
		Events: events, Read: host.Payload(report), Tools: tools, MCP: mcp,
		Hold: host.Decision, Note: host.SystemMessage,
		Settings: host.Settings{
			Dir: ".gemini", Variable: "GEMINI_CLI_HOME", Within: ".gemini", User: "settings.json", Project: ".gemini/settings.json",
			Linux: "/etc/gemini-cli/settings.json", Mac: "/Library/Application Support/GeminiCli/settings.json",
			Format: host.Entries{Entry: entry, File: jsonedit.Commented}, Switches: switches,
			Trust: "trust this folder when Gemini CLI asks",
		},
		Reach: host.Reach{
			Asks:     "by a refusal with an approval id",
			Inline:   "shell, file, fetch and MCP tools, in subagents too",
			Observed: "prompts and results",
			Unseen:   "@file attachments, your own !commands",
		},
	}
}

type payload struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`

	Tool  string         `json:"tool_name"`
	Input jsontext.Value `json:"tool_input"`
	MCP   struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
	Response struct {
		Content jsontext.Value `json:"llmContent"`
		Error   jsontext.Value `json:"error"`
	} `json:"tool_response"`

	Prompt string `json:"prompt"`
}

func report(p *payload) host.Report {
	r := host.Report{
		Event: p.Event, Session: p.Session, Cwd: p.Cwd,
		Call:   host.Call{Name: p.Tool, Input: p.Input, Server: p.MCP.Server, Tool: p.MCP.Tool},
		Output: p.Response.Content, Error: p.Response.Error, Prompt: p.Prompt,
	}
	if p.Tool == "run_shell_command" && host.Exited(r.Output, `\nExit Code: `) {
		r.Outcome = action.Failed
	}
	return r
}

func mcp(call host.Call, _ host.Place) (server, tool string, ok bool) {
	rest, prefixed := strings.CutPrefix(call.Name, "mcp_")
	return call.Server, cmp.Or(call.Tool, rest), prefixed || call.Server != ""
}

// entryName is what /hooks shows, and by which it disables one.
const entryName = "caveat"

func entry(command string, moment host.Moment) host.Entry {
	if moment == host.Before {
		command += host.OrRefuse
	}
	return host.Entry{Type: "command", Name: entryName, Command: command, Timeout: int((host.Timeout * time.Second).Milliseconds())}
}

func switches(w host.Wiring, place host.Place) []string {
	off := func(root *jsonedit.Node) string {
		switch config := root.Get("hooksConfig"); {
		case config.Get("enabled").Kind() == 'f':
			return "hooksConfig.enabled to false"
		case slices.ContainsFunc(config.Get("disabled").Items(), func(each *jsonedit.Node) bool { return each.Text() == entryName }):
			return entryName + " in hooksConfig.disabled"
		}
		return ""
	}
	return host.Switched(off, w.Host.File(host.User, place), w.Host.File(host.Project, place), w.Host.File(host.Managed, place))
}
