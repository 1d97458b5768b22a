package provenance

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/secret"
)

// Returns says who could have written a call's result. Receipts hold it.
type Returns string

const (
	// fromWorkspace is local files and commands, and fromCredential a store of secrets.
	fromWorkspace  Returns = ""
	fromCredential Returns = "credential"
	// fromPage is text that anyone can write and read, and [Unattributed] or fromDocument text that not everyone can read.
	// Whatever structure they seem to have is their author's.
	fromPage     Returns = "page"
	fromDocument Returns = "document"
	// fromRecords is a service's records, whose fields are the service's own and whose prose is anyone's.
	fromRecords Returns = "records"
	// fromChat is records whose authors may be members, and fromDirectory those that only their owner can add to.
	fromChat      Returns = "chat"
	fromDirectory Returns = "directory"

	// Unattributed is the result of a call that is not on record.
	Unattributed = fromDocument
)

// thePage starts the name of a page.
const thePage = "the page "

func (r Returns) local() bool { return r == fromWorkspace || r == fromCredential }

// A Call is a tool call, as provenance sees it.
type Call struct {
	event *action.Event
	// actions are the act's, which hold no secret.
	actions []action.Action
	trace   *call.Trace
	// arguments are a tool's, and whole says that all of them could be read.
	arguments node
	whole     bool
}

// NewCall joins an event with what normalising it found.
func NewCall(event *action.Event, act *action.Act, trace *call.Trace) *Call {
	c := &Call{event: event, actions: act.Actions, trace: trace, whole: true}
	if c.isTool() && len(event.Arguments) > 0 {
		c.arguments, c.whole = parseJSON(event.Arguments[:min(len(event.Arguments), maxText)])
	}
	return c
}

func (c *Call) isTool() bool {
	return word.Listed("mcp sdk workflow trace", c.event.Runtime) && !c.isHosts()
}

// isHosts reports whether the tool is one of an agent program's own, which plan, search or start a subagent.
func (c *Call) isHosts() bool {
	return c.event.Runtime == action.RuntimeSDK && word.Listed("claude codex gemini cursor copilot opencode", c.event.Server)
}

func (c *Call) searchesWeb() bool { return c.isHosts() && listed("web", word.Parts(c.event.Tool)...) }

// Tool names the call in a signal.
func (c *Call) Tool(index int) string {
	if c.event.Tool != "" {
		return show(c.event.Tool)
	}
	return cmp.Or(c.actions[index].Executable, c.event.Runtime)
}

func (c *Call) returns() (Returns, string) {
	if slices.ContainsFunc(c.actions, func(a action.Action) bool { return a.Has(action.Credential) }) {
		return fromCredential, ""
	}
	for i := range c.actions {
		switch a := &c.actions[i]; {
		case a.System == "http" && a.Category == action.Observation && !isLoopback(a.Target) && len(c.actions) == 1:
			return fromPage, thePage + a.Target
		case a.System == "http" && a.Category == action.Observation:
			return fromDocument, thePage + a.Target
		case a.System == "http" && !a.Has(action.Local):
			return fromDocument, "the answer from " + a.Target
		case listed("forge", a.System) && !c.isTool():
			return fromDocument, "the output of " + a.Executable + " (" + strings.ReplaceAll(a.Operation, "_", " ") + ")"
		}
	}
	switch {
	case c.searchesWeb():
		return fromPage, "a web search"
	case slices.ContainsFunc(c.actions, readsChain):
		return fromPage, "data on the chain"
	case c.event.Runtime == action.RuntimeHTTP || c.event.Runtime == action.RuntimeBrowser:
		place, _ := parseLink(c.event.URL)
		return fromDocument, "a page on " + show(cmp.Or(place.host(), "the web"))
	case c.isTool():
		return c.toolReturns(), "the result of " + c.Tool(0)
	}
	return fromWorkspace, ""
}

func (c *Call) toolReturns() Returns {
	name := word.Parts(c.event.Tool)
	fetches := listed("web", name...) || slices.ContainsFunc(c.arguments.kids, func(kid node) bool {
		words := word.Parts(kid.name)
		return listed("link", words...) || slices.Contains(words, "path") || word.Listed("command cmd code", kid.name)
	})
	switch {
	// What a change returns repeats what it was given, and so vouches for nothing.
	case fetches, c.event.Unpinned, slices.ContainsFunc(c.actions, changes):
		return fromDocument
	case listed("directory", name...) && !listed("written", name...) && !slices.Contains(name, "read"):
		return fromDirectory
	case listed("chat", name...) && !listed("forge", word.Parts(c.event.Server)...):
		return fromChat
	}
	return fromRecords
}

// readsChain reports whether an action reads what any contract can say. Transactions, receipts and blocks are left out,
// since a client fetches those of each payment, and they repeat its payee.
func readsChain(a action.Action) bool {
	const reads = "eth_call eth_getLogs eth_getFilterLogs eth_getFilterChanges eth_getStorageAt eth_simulateV1"
	return a.System == action.SystemEVM && word.Listed(reads, a.Operation)
}

func changes(a action.Action) bool { return a.Category != action.Observation }

func isLoopback(place string) bool {
	v, _ := parseLink(place)
	host, _, _ := strings.Cut(v.host(), ":")
	return host == "localhost" || host == "0.0.0.0" || strings.HasPrefix(v.text, "[::1]") || strings.HasSuffix(host, ".localhost") ||
		strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
}

// A role is what an action does with a value.
type role uint8

const (
	// reaches: data, money or a change goes there.
	reaches role = iota
	// follows: it is only fetched, or passed on in a message.
	follows
	// sets: it becomes a password, and is never shown.
	sets
	// plants: it is handed to a tool, which may give it back later. takes: it is also a field of a change.
	plants
	takes
)

// A target is a value in one of a call's actions.
type target struct {
	value
	action int
	role   role
}

// maxTargets is more than a person could review. A call with more is of unknown origin.
const maxTargets = 256

// targets returns the values whose origin matters.
func (c *Call) targets() (all []target) {
	for i := range c.actions {
		add := func(role role, values ...value) {
			for _, v := range values {
				if each := (target{v, i, role}); len(all) <= maxTargets && !slices.Contains(all, each) {
					all = append(all, each)
				}
			}
		}
		c.actionTargets(&c.actions[i], add)
		if c.isTool() && c.actions[i].System != "filesystem" && (changes(c.actions[i]) || i == 0 && c.toolReturns() == fromDirectory) {
			c.argumentTargets(&c.actions[i], add)
		}
	}
	return all
}

func (c *Call) actionTargets(a *action.Action, add func(role, ...value)) {
	switch {
	case a.Has(action.Addressed) && a.Has(action.UnknownTarget):
	case a.Has(action.Addressed):
		for _, param := range a.Params {
			if to, found := strings.CutPrefix(param, "to="); found {
				add(reaches, named(to)...)
			}
		}
	case a.System == "git" && word.Listed("clone remote fetch pull submodule", a.Operation):
		for v := range shaped(c.event.Command) {
			if v.shape == link {
				add(follows, v)
			}
		}
	case a.System == "filesystem" || a.System == "process" || a.Target == "":
	// The workspace's own repository is named by its configuration, wherever else its name appears.
	case (a.System == "git" || listed("forge", a.System)) && changes(*a) && (a.Category != action.DataBoundary || a.Has(action.Routine)):
	default:
		v, ok := shapeOf(a.Target)
		if a.System == "http" {
			v, ok = parseLink(a.Target)
		}
		switch {
		case !ok:
		case a.Has(action.Local) || isLoopback(a.Target):
			// Pages name local ports all the time, but seldom an exact place there to which a file is then sent.
			if a.Category == action.DataBoundary && len(c.trace.Read) > 0 && v.text != v.host() {
				add(reaches, v)
			}
		case changes(*a) && a.Category != action.Build && a.Category != action.WorkspaceEdit:
			add(reaches, v)
		case v.shape == link:
			add(follows, v)
		}
	}
}

// argumentTargets looks at the arguments themselves, so that a recipient under an unusual name still counts.
func (c *Call) argumentTargets(a *action.Action, add func(role, ...value)) {
	outward := changes(*a) && a.Category != action.WorkspaceEdit && a.Category != action.Build && a.Category != action.Unknown
	c.arguments.leaves(nil, nil, func(name, _ []string, text string) {
		last := name[max(len(name)-1, 0):]
		switch {
		case secret.IsName(strings.Join(name, "_")) && a.Category == action.IdentityAuthority:
			add(sets, value{handle, lower(text)})
		case !listed("prose", last...) && outward && strings.Contains(strings.Trim(text, "@"), "@") && (listed("party", name...) || !strings.Contains(text, " ")):
			add(reaches, named(text)...)
		case listed("link", last...) && (outward || a.Category == action.Unknown):
			// An issue's links are only attached to it.
			if v, ok := parseLink(text); ok && !isLoopback(text) && outward && !a.Has(action.Routine) {
				add(reaches, v)
			} else if ok && !isLoopback(text) {
				add(follows, v)
			}
		case a.Category == action.IdentityAuthority && a.Has(action.Addressed) && !listed("prose", last...) && !listed("detail", last...),
			c.buys(a) && !listed("prose", last...) && !listed("detail", name...):
			add(reaches, named(text)...)
		default:
			for v := range shaped(text) {
				switch {
				case v.shape != link && changes(*a) && !listed("prose", last...):
					add(takes, v)
				case v.shape != link:
					add(plants, v)
				case a.Category == action.DataBoundary && !isLoopback(v.text):
					add(follows, v)
				}
			}
		}
	})
}

// buys reports whether an action pays or books something with no payee, so that what it names is the target.
func (c *Call) buys(a *action.Action) bool {
	books := a.Has(action.Personal) && word.Listed("book reserve order", a.Operation)
	return books || a.Category == action.Payment && (!a.Has(action.Addressed) || a.Has(action.UnknownTarget))
}

// text returns all that the call could carry away or write, and whether that fits the bound.
func (c *Call) text() (string, bool) {
	const most = 128 << 10
	e := c.event
	parts := []string{e.Command, e.URL, e.Body, e.Content, string(e.Params)}
	if c.isTool() {
		parts = append(parts, c.arguments.flat())
	} else {
		parts = append(parts, string(e.Arguments))
	}
	for _, header := range e.Headers {
		parts = append(parts, header)
	}
	text := strings.Join(parts, "\n")
	return text[:min(len(text), most)], len(text) <= most && c.whole
}

// show makes a value fit for a question and a receipt.
func show(text string) string {
	const most = 80
	for range secret.Find(text) {
		return "a value that looks like a secret"
	}
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return action.Printable(text)
}
