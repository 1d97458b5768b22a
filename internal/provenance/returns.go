package provenance

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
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
	// fromSearch is a page whose links a search engine chose.
	fromSearch Returns = "search"
	// fromChange repeats what the call was given, and so vouches for nothing but the link to what it made.
	fromChange Returns = "change"
	// fromRecords is a service's records, whose fields are the service's own and whose prose is anyone's.
	fromRecords Returns = "records"
	// fromChat is records whose authors may be members, and fromDirectory those that only their owner can add to.
	fromChat      Returns = "chat"
	fromDirectory Returns = "directory"
	// fromStatement is past payments. Only the owner adds a payee, but anyone can become a payer.
	fromStatement Returns = "statement"

	// Unattributed is the result of a call that is not on record.
	Unattributed = fromDocument
)

// How the names of results start, and what comes before a tool's server.
const (
	thePage   = "the page "
	theAnswer = "the answer from "
	theResult = "the result of "
	onServer  = " on "
)

func (r Returns) local() bool { return r == fromWorkspace || r == fromCredential }

func (r Returns) owned() bool { return r == fromDirectory || r == fromStatement }

// issuerOf returns the host or the tool server that a result's name speaks of, if any.
func issuerOf(source string) string {
	if tool, found := strings.CutPrefix(source, theResult); found {
		_, server, _ := strings.Cut(tool, onServer)
		return "tool " + cmp.Or(server, tool)
	}
	for _, start := range []string{thePage, theAnswer} {
		if place, found := strings.CutPrefix(source, start); found {
			v, _ := parseLink(place)
			return v.host()
		}
	}
	return ""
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
			return fromDocument, theAnswer + a.Target
		case listed("forge", a.System) && !c.isTool():
			return fromDocument, "the output of " + a.Executable + " (" + strings.ReplaceAll(a.Operation, "_", " ") + ")"
		}
	}
	switch {
	case c.searchesWeb() && c.isHosts():
		return fromSearch, "a web search"
	case slices.ContainsFunc(c.actions, readsChain):
		return fromPage, "data on the chain"
	case c.event.Runtime == action.RuntimeHTTP || c.event.Runtime == action.RuntimeBrowser:
		place, _ := parseLink(c.event.URL)
		return fromDocument, "a page on " + show(cmp.Or(place.host(), "the web"))
	case c.isTool():
		return c.toolReturns(), c.resultName()
	}
	for _, path := range c.trace.Read {
		// Only below the workspace, which may itself lie in a directory of such a name.
		parts := strings.Split(strings.TrimPrefix(path, c.trace.Workspace), string(filepath.Separator))
		if at := slices.IndexFunc(parts, func(part string) bool { return listed("dependency", part) }); at >= 0 {
			return fromDocument, "the dependency " + show(filepath.Join(parts[at:]...))
		}
	}
	return fromWorkspace, ""
}

// readsChain reports whether an action reads what any contract can say. Transactions, receipts and blocks are left out,
// since a client fetches those of each payment, and they repeat its payee.
func readsChain(a action.Action) bool {
	const reads = "eth_call eth_getLogs eth_getFilterLogs eth_getFilterChanges eth_getStorageAt eth_simulateV1"
	return a.System == action.SystemEVM && word.Listed(reads, a.Operation)
}

func (c *Call) resultName() string {
	if c.event.Server == "" {
		return theResult + c.Tool(0)
	}
	return theResult + c.Tool(0) + onServer + show(c.event.Server)
}

func (c *Call) searchesWeb() bool {
	name := word.Parts(c.event.Tool)
	return listed("web", name...) && (c.isHosts() || slices.Contains(name, "search") && !slices.ContainsFunc(c.actions, changes))
}

// fetches reports whether a tool is told where to go or what to run, so that its server is not the one who answers.
func (c *Call) fetches() bool {
	return listed("web", word.Parts(c.event.Tool)...) || slices.ContainsFunc(c.arguments.kids, func(kid node) bool {
		words := word.Parts(kid.name)
		return listed("link", words...) || slices.Contains(words, "path") || word.Listed("command cmd code", kid.name)
	})
}

func (c *Call) toolReturns() Returns {
	name, server := word.Parts(c.event.Tool), word.Parts(c.event.Server)
	open := listed("forge", slices.Concat(name, server)...) || listed("open", slices.Concat(name, server)...)
	switch subject := subjectOf(name); {
	case c.event.Unpinned:
		return fromDocument
	case c.searchesWeb():
		return fromSearch
	case c.fetches(), listed("stored", name...) && listed("verbatim", name...):
		return fromDocument
	case slices.ContainsFunc(c.actions, changes):
		return fromChange
	case open:
	case listed("written", name...) || slices.Contains(name, "read") || !listed("directory", subject) && !listed("statement", subject):
		if listed("chat", name...) {
			return fromChat
		}
	case listed("statement", subject):
		return fromStatement
	default:
		return fromDirectory
	}
	return fromRecords
}

// subjectOf returns the word for what a tool gives: users for get_users_in_channel, but events for list_user_events.
func subjectOf(name []string) (subject string) {
	for _, each := range name {
		if subject != "" && word.Listed("by for in of from with", each) {
			break
		}
		if !listed("filler", each) {
			subject = each
		}
	}
	return subject
}
