// Package copilot speaks the hook protocol of GitHub Copilot CLI, and knows its settings.
package copilot

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

var events = []host.Event{
	{Name: "preToolUse", Moment: host.Before},
	{Name: "postToolUse", Moment: host.After},
	{Name: "postToolUseFailure", Moment: host.Failure},
	{Name: "userPromptSubmitted", Moment: host.Prompt},
}

var extra = []host.Event{{Name: "UserPromptSubmit", Moment: host.Prompt}}

// Under Claude Code's event names a tool has that host's name too, but keeps its own arguments.
var tools = []host.Tool{
	{Names: "bash Bash", Kind: host.Shell, Subject: "command"},
	{Names: "write_bash", Kind: host.Shell, Subject: "input"},
	{Names: "powershell PowerShell", Kind: host.PowerShell, Subject: "command"},
	{Names: "write_powershell", Kind: host.PowerShell, Subject: "input"},
	{Names: "view Read", Kind: host.Read, Subject: "path file_path"},
	{Names: "grep rg Grep", Kind: host.Search, Subject: "paths path", Glob: "glob"},
	{Names: "create Write", Kind: host.Write, Subject: "path file_path", Content: "file_text content"},
	{Names: "edit Edit", Kind: host.Edit, Subject: "path file_path", Content: "old_str new_str"},
	{Names: "apply_patch", Kind: host.Patch, Subject: "input patch"},
	{Names: "web_fetch WebFetch", Kind: host.Fetch, Subject: "url"},
}

const managedFile = "/etc/github-copilot/policy.d/caveat.json"

// Host describes Copilot CLI.
func Host() *host.Host {
	return &host.Host{
		Name: "copilot", Title: "Copilot CLI", Programs: []string{"copilot"}, Tested: "1.0.102",
		Events: events, Extra: extra, Read: host.Payload(report), Tools: tools, MCP: mcp, Hold: hold,
		Settings: host.Settings{
			Dir: ".copilot", Variable: "COPILOT_HOME", User: "hooks/caveat.json", Project: ".github/hooks/caveat.json",
			Linux: managedFile, Mac: managedFile,
			Format: host.Entries{Entry: entry, Flat: true}, Switches: switches,
			Trust: "trust this folder when Copilot CLI asks; until then it skips the project's hooks",
		},
		Reach: host.Reach{
			Asks:     "in its own prompt; headless, by a refusal with an approval id",
			Inline:   "shell, file, patch, fetch and MCP tools, in subagents too",
			Observed: "prompts, results, and whether a call ran after a question",
			Unseen:   "@file attachments, your own !commands",
		},
	}
}

// A payload has both dialects: Copilot's own, and the one for an entry in Claude Code's form.
type payload struct {
	Timestamp jsontext.Value `json:"timestamp"`
	Cwd       string         `json:"cwd"`
	Prompt    *string        `json:"prompt"`
	Error     jsontext.Value `json:"error"`
	// Source and Reason come only with the start and the end of a session.
	Source string `json:"source"`
	Reason string `json:"reason"`

	Hook    string         `json:"hookName"`
	Session string         `json:"sessionId"`
	Agent   string         `json:"agentId"`
	Parent  string         `json:"parentAgentId"`
	Tool    string         `json:"toolName"`
	Input   jsontext.Value `json:"toolArgs"`
	Result  *struct {
		Type string         `json:"resultType"`
		Text jsontext.Value `json:"textResultForLlm"`
	} `json:"toolResult"`

	ClaudeEvent   string         `json:"hook_event_name"`
	ClaudeSession string         `json:"session_id"`
	ClaudeAgent   string         `json:"agent_id"`
	ClaudeParent  string         `json:"parent_agent_id"`
	ClaudeTool    string         `json:"tool_name"`
	ClaudeInput   jsontext.Value `json:"tool_input"`
	ClaudeResult  struct {
		Type string         `json:"result_type"`
		Text jsontext.Value `json:"text_result_for_llm"`
	} `json:"tool_result"`
}

func report(p *payload) host.Report {
	r := host.Report{
		Event: cmp.Or(p.ClaudeEvent, p.Hook, p.event()), Cwd: p.Cwd, Occasion: p.occasion(),
		// A subagent has a session of its own, but shares its parent's approvals and suspicion.
		Session: cmp.Or(p.Parent, p.ClaudeParent, p.Session, p.ClaudeSession), Delegated: cmp.Or(p.Agent, p.ClaudeAgent, p.Parent, p.ClaudeParent) != "",
		Call: host.Call{Name: p.Tool, Input: p.Input}, Output: p.ClaudeResult.Text, Error: p.Error,
		// With nobody there, Copilot refuses the call and gives the model the question.
		Asks: true,
	}
	if p.Tool == "" {
		r.Call = host.Call{Name: p.ClaudeTool, Input: p.ClaudeInput}
	}
	switch r.Call.Input = host.Unwrap(r.Call.Input); {
	case r.Call.Name == "Edit" && r.Call.Input.Kind() == '"':
		r.Call.Name = "apply_patch"
	case r.Call.Name == "Agent":
		r.Call.Name = "task"
	}
	if p.Prompt != nil {
		r.Prompt = *p.Prompt
	}
	ending := p.ClaudeResult.Type
	if p.Result != nil {
		r.Output, ending = p.Result.Text, p.Result.Type
	}
	switch {
	case ending == "failure", strings.EqualFold(r.Call.Name, "bash") && host.Exited(r.Output, " with exit code "):
		r.Outcome = action.Failed
	case ending == "denied", ending == "rejected":
		r.Outcome = action.NeverRan
	}
	return r
}

// event goes by the members, since Copilot's own dialect does not name it.
func (p *payload) event() string {
	switch {
	case p.Tool != "" && p.Result != nil:
		return "postToolUse"
	case p.Tool != "" && p.Error != nil && p.Error.Kind() != 'n':
		return "postToolUseFailure"
	case p.Tool != "":
		return "preToolUse"
	case p.Prompt != nil:
		return "userPromptSubmitted"
	case p.Source != "":
		return "sessionStart"
	case p.Reason != "":
		return "sessionEnd"
	}
	return ""
}

// occasion is the time in milliseconds, which is the same for every entry although each dialect spells it its own way.
func (p *payload) occasion() string {
	if when, err := time.Parse(time.RFC3339, host.Unquote(p.Timestamp)); err == nil {
		return strconv.FormatInt(when.UnixMilli(), 10)
	}
	return string(p.Timestamp)
}

// mcp reads the lists of servers, since nothing else says where "server-tool" splits.
func mcp(call host.Call, place host.Place) (server, tool string, ok bool) {
	if !strings.Contains(call.Name, "-") {
		return host.Prefixed(call, place)
	}
	servers := []string{"github-mcp-server"}
	for _, path := range []string{
		filepath.Join(Host().ConfigDir(place.Home), "mcp-config.json"),
		filepath.Join(place.Project, ".mcp.json"), filepath.Join(place.Project, ".github", "mcp.json"),
	} {
		if d, err := jsonedit.Commented.Load(path); err == nil {
			for _, each := range d.Root.Get("mcpServers").Items() {
				servers = append(servers, each.Name)
			}
		}
	}
	return host.Joined(call.Name, "-", servers)
}

func hold(decision, reason string) string {
	return `{"permissionDecision":"` + decision + `","permissionDecisionReason":` + host.Quote(reason) + "}\n"
}

func entry(command string, _ host.Moment) host.Entry {
	return host.Entry{Type: "command", Bash: command, TimeoutSec: host.Timeout}
}

func switches(w host.Wiring, place host.Place) []string {
	paths := []string{w.Settings}
	if w.Level != host.Managed {
		user := w.Host.ConfigDir(place.Home)
		paths = append(paths, filepath.Join(user, "settings.json"), filepath.Join(user, "config.json"))
		for _, dir := range []string{".github/copilot", ".claude"} {
			paths = append(paths, filepath.Join(place.Project, dir, "settings.json"), filepath.Join(place.Project, dir, "settings.local.json"))
		}
	}
	return host.Switched(func(root *jsonedit.Node) string { return host.True(root, "disableAllHooks") }, paths...)
}
