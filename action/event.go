package action

import "github.com/go-json-experiment/json/jsontext"

// The kinds of event. A tool call has no kind.
const (
	KindPrompt = "prompt"
	KindResult = "result"
)

// The runtimes that caveat reads.
const (
	RuntimeShell    = "shell"
	RuntimeFile     = "file"
	RuntimeMCP      = "mcp"
	RuntimeHTTP     = "http"
	RuntimeSDK      = "sdk"
	RuntimeBrowser  = "browser"
	RuntimeWorkflow = "workflow"
	RuntimeTrace    = "trace"
	RuntimeWeb3     = "web3"
)

// An Outcome says how a call ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Partly    Outcome = "partial" // it was interrupted, so some of it may have happened
	NeverRan  Outcome = "never_ran"
)

// An Event is one tool call as a runtime reports it, or a prompt or result that feeds its session.
type Event struct {
	Kind    string `json:"kind,omitzero"`
	Runtime string `json:"runtime,omitzero"`
	Cwd     string `json:"cwd,omitzero"`
	Session string `json:"session,omitzero"`
	Actor   string `json:"actor,omitzero"`
	ID      string `json:"id,omitzero"`

	// Runtime "shell". Dialect is empty for Bash and its kin, or "powershell".
	Command string `json:"command,omitzero"`
	Dialect string `json:"dialect,omitzero"`

	// Runtime "file". Operation is "read", "write" (the whole file) or "edit" (a part of it).
	// For an edit, Content is whatever identifies the change exactly. A "patch" has no Path, and its Content is for apply_patch.
	Operation string `json:"operation,omitzero"`
	Path      string `json:"path,omitzero"`
	Content   string `json:"content,omitzero"`
	// Glob narrows a read of a directory to the files that it matches.
	Glob string `json:"glob,omitzero"`

	// Runtimes "mcp", "sdk", "workflow" and "trace", and "browser" where a tool makes the click.
	// For "http", Server may name the system that the upstream is, such as "kubernetes" or "github".
	Server    string         `json:"server,omitzero"`
	Tool      string         `json:"tool,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`

	// Runtimes "http", "browser" and "web3".
	Method  string            `json:"method,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Body    string            `json:"body,omitzero"`
	Action  string            `json:"action,omitzero"`
	Label   string            `json:"label,omitzero"`
	Params  jsontext.Value    `json:"params,omitzero"`

	// Runtime "web3", where Body may hold a JSON-RPC batch in place of Method and Params. Chain is the node's.
	Chain uint64 `json:"chain,omitzero"`
	// FeeAllowance is the fee, in wei, up to which transactions that differ only in their fees are one act.
	FeeAllowance string `json:"-"`

	// Kind "prompt".
	Text string `json:"text,omitzero"`
	// Delegated says that a model wrote the prompt for a subagent, so it is not the user's word.
	Delegated bool `json:"delegated,omitzero"`

	// Kind "result". An Error that is absent, null, false or "" means success.
	Output jsontext.Value `json:"output,omitzero"`
	Error  jsontext.Value `json:"error,omitzero"`
	// Outcome overrides what Error implies.
	Outcome Outcome `json:"outcome,omitzero"`

	// Adapter names the way in, such as "claude". Adapters set it; input cannot.
	Adapter string `json:"-"`
	// Entry tells apart the entries through which one host may report one call.
	Entry string `json:"-"`
	// Occasion is the same for each entry that a host asks in turn about one attempt at a call.
	Occasion string `json:"-"`
	// Nameless says that the host gives the call no id, so the gate makes one out of what the call says.
	Nameless bool `json:"-"`
	// Fault is why the adapter could not read the call. The gate refuses such an event, on record.
	Fault string `json:"-"`
	// Program names the agent's executable, where that runs the gate as a hook.
	Program string `json:"-"`
	// Misshapen says that the runtime sent the event in a shape that the adapter does not know.
	Misshapen bool `json:"-"`
	// Gist, unless empty, stands for Content and Arguments when a result is compared with its call.
	// An adapter sets it where the host adds members of its own in between.
	Gist string `json:"-"`
	// HostAsks says that the host will put a question to a person in its own prompt.
	HostAsks bool `json:"-"`
	// Plan is set on a call of a CaMeL plan. Of the profile's rules, only those that block then apply.
	Plan *PlanRuling `json:"-"`
	// Labelled says that the runtime tracks provenance itself, as a plan's interpreter does, so the gate does not.
	Labelled bool `json:"-"`
	// Inherits says that the command will run in this process's own environment, so the variables it reads can be bound.
	Inherits bool `json:"-"`
	// Hints are what an MCP server says of the tool. They may raise caution, and never lower it.
	Hints Hints `json:"-"`
	// Unpinned says that the tool's definition has changed since it was pinned, so its name proves nothing.
	Unpinned bool `json:"-"`
	// Relay is set on a call that passes through the MCP proxy.
	Relay *Relay `json:"-"`
}

// Hints are a tool's MCP annotations, each as stated, or nil where it is absent.
type Hints struct {
	ReadOnly    *bool `json:"readOnlyHint,omitzero"`
	Destructive *bool `json:"destructiveHint,omitzero"`
	OpenWorld   *bool `json:"openWorldHint,omitzero"`
}

// A Relay is what the MCP proxy knows of a call's way to it.
type Relay struct {
	// HostCall is the host's own id for the call, if it sends one.
	HostCall string
	// Private says that only the process which started the proxy can reach it.
	Private bool
	// Confirmed is the id of the approval to which the client has just answered yes.
	Confirmed string
}

// ImpliedSession starts the name of a session that the MCP proxy made up, since it was given none.
const ImpliedSession = "mcp-host-"
