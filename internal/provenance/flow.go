package provenance

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/session"
	"github.com/caveat-gate/caveat/threat"
)

// maxWritten bounds the files that one call marks.
const maxWritten = 1000

// flows are what a call could take over from earlier ones: a secret that was read, or a file that was downloaded.
type flows struct {
	*assessor
	// outward are the actions that reach another machine.
	outward []int
	// pieces are the keys of the texts that the call spells out, and unseen says that there was more.
	pieces []session.Key
	texts  []string
	unseen bool
	// files has the key of each path that the call runs, reads, sends or copies.
	files map[string]session.Key
}

func (a *assessor) flows() *flows {
	f := &flows{assessor: a, files: map[string]session.Key{}}
	if !a.state.Has(session.Secrets | session.Files) {
		return f
	}
	writes := false
	for i := range a.actions {
		if a.leaves(&a.actions[i]) {
			f.outward = append(f.outward, i)
		}
		writes = writes || a.actions[i].System == "filesystem" && a.actions[i].Operation != "read" && changes(a.actions[i])
	}
	if a.state.Has(session.Secrets) && (writes || len(f.outward) > 0) {
		text, whole := a.text()
		f.unseen = !whole
		for piece := range carriedPieces(text) {
			f.pieces, f.texts = append(f.pieces, a.state.Key(secretSpace, piece)), append(f.texts, piece)
		}
	}
	if a.state.Has(session.Files) {
		for _, path := range slices.Concat(a.trace.Ran, a.trace.Sent, a.trace.Read, a.trace.Origins()) {
			f.files[path] = a.state.Key(fileSpace, path)
		}
		for _, path := range a.trace.Ran {
			for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
				f.files[dir] = a.state.Key(fileSpace, dir)
			}
		}
	}
	return f
}

// leaves reports whether an action hands anything to another machine.
func (c *Call) leaves(a *action.Action) bool {
	switch {
	case a.Has(action.Local) || a.System == "filesystem" || a.System == "http" && isLoopback(a.Target):
		return false
	case a.Category == action.DataBoundary || a.Category == action.Payment || a.System == "http" || listed("resolver", a.Executable):
		return true
	}
	return c.searchesWeb() || c.event.Runtime == action.RuntimeBrowser || c.isTool() && a.System == "tool"
}

func (f *flows) keys() []session.Key {
	keys := slices.Clone(f.pieces)
	for _, key := range f.files {
		keys = append(keys, key)
	}
	if len(keys) > 0 {
		for _, index := range f.outward {
			keys = append(keys, f.destination(index))
		}
	}
	return keys
}

// destination is the key under which a person approves sending secrets where an action does.
func (f *flows) destination(index int) session.Key {
	a := &f.actions[index]
	place := a.Target
	if v, ok := parseLink(place); ok && a.System == "http" {
		place = v.host()
	}
	// Where the act does not say, only the same call is approved.
	return f.state.Key(flowSpace, "secret "+a.System+" "+cmp.Or(place, f.event.Command+string(f.event.Arguments)))
}

// marked returns the latest entry of a class about a path, and whether a person has approved the file since.
func (f *flows) marked(path string, class uint8) (found *session.Entry, cleared bool) {
	key, wanted := f.files[path]
	for i, e := range f.known[key] {
		if wanted && e.Class == class {
			found, cleared = &f.known[key][i], false
		} else if e.Class == approved || e.Class == denied {
			cleared = e.Class == approved
		}
	}
	return found, cleared
}

// secret returns where a secret that the call spells out or reads was first seen, or [Nowhere].
// Those that an issuer gave out do not count.
func (f *flows) secret(issuer string) int64 {
	var seen, issued []session.Key
	for i, key := range f.pieces {
		if len(f.known[key]) > 0 {
			seen, issued = append(seen, key), append(issued, f.state.Key(secretSpace, issuer+" "+f.texts[i]))
		}
	}
	known := f.state.Find(issued)
	if at := slices.IndexFunc(issued, func(key session.Key) bool { return len(known[key]) == 0 }); at >= 0 {
		return f.known[seen[at]][0].Offset
	}
	for _, path := range slices.Concat(f.trace.Sent, f.trace.Read) {
		if found, _ := f.marked(path, isSecret); found != nil {
			return found.Offset
		}
	}
	return Nowhere
}

// asked returns the host or the tool server that an action only reads from. Its own token or cursor tells it nothing.
func (c *Call) asked(a *action.Action) string {
	switch {
	case changes(*a):
	case a.System == "http":
		return issuerOf(thePage + a.Target)
	case c.isTool() && !c.fetches():
		return issuerOf(c.resultName())
	}
	return ""
}

func (f *flows) judge() {
	for _, index := range f.outward {
		secret := f.secret(f.asked(&f.actions[index]))
		if secret == Nowhere && !f.unseen {
			continue
		}
		finding := Finding{Action: index, Kind: threat.SecretSent, Key: f.destination(index), Source: secret, Detail: "It carries a secret that came from "}
		if secret == Nowhere {
			finding.Detail = "It is too long to be searched for the secrets that this session has read"
		}
		if standingOf(f.known[finding.Key]).approved {
			f.Approved = true
		} else {
			f.find(finding)
		}
	}
	ran := f.trace.Ran
	if f.runsWhatItReads() {
		ran = slices.Concat(ran, f.trace.Read)
	}
	for _, path := range ran {
		place := f.downloadOf(path)
		found, cleared := f.marked(place, isDownload)
		if f.Approved = f.Approved || found != nil && cleared; found != nil && !cleared && !f.rewritten(path) {
			f.find(Finding{
				Action: f.running(), Kind: threat.DownloadRun, Key: f.files[place], Source: found.Offset,
				Detail: "It runs " + show(filepath.Base(path)) + ", which this session downloaded from ",
			})
		}
	}
	for _, path := range f.trace.Read {
		if found, _ := f.marked(path, isDownload); found != nil && f.Returns == fromWorkspace {
			f.Returns, f.Source = fromDocument, "the downloaded file "+show(filepath.Base(path))
		}
	}
	f.markWritten(f.secret(""))
}

// downloadOf returns the path, or else the nearest directory above it that is a download.
func (f *flows) downloadOf(path string) string {
	for place := path; place != filepath.Dir(place); place = filepath.Dir(place) {
		if found, _ := f.marked(place, isDownload); found != nil {
			return place
		}
	}
	return path
}

// unpacked marks where a downloaded archive goes when a call fills a directory from it: all of that directory
// if nothing else is there, or else the new one that bears the archive's name.
func (f *flows) unpacked(dir string) (marks []session.Entry) {
	for _, archive := range f.trace.Read {
		found, _ := f.marked(archive, isDownload)
		if found == nil {
			continue
		}
		name, place := filepath.Base(archive), dir
		if dir == f.trace.Workspace || slices.ContainsFunc(f.trace.Facts.List(dir), func(other string) bool { return other != name }) {
			if place = filepath.Join(dir, strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), ".tar")); f.trace.Facts.Lstat(place) != nil {
				continue
			}
		}
		marks = append(marks, entries([]session.Key{f.state.Key(fileSpace, place)}, isDownload, found.Offset)...)
	}
	return marks
}

// rewritten reports whether a file now holds just what the agent wrote there itself.
func (f *flows) rewritten(path string) bool {
	if _, changing := f.trace.Expected(path); changing {
		return false
	}
	content, err := f.trace.Facts.Read(path)
	return err == nil && f.lookUp(fileSpace, path+"\x00"+content).origin == Workspace
}

// onlyLoopback reports whether all that the call fetches is from this machine.
func (c *Call) onlyLoopback() bool {
	local := func(a action.Action) bool { return a.System == "http" && isLoopback(a.Target) }
	return slices.ContainsFunc(c.actions, local) &&
		!slices.ContainsFunc(c.actions, func(a action.Action) bool { return !local(a) && a.System != "filesystem" })
}

// runsWhatItReads reports whether the call may run the files that it reads, as `cat file | sh` does.
func (c *Call) runsWhatItReads() bool {
	return slices.ContainsFunc(c.actions, func(a action.Action) bool { return a.Has(action.Unreadable) })
}

// running returns the action that best stands for the running of a file.
func (f *flows) running() int {
	return max(slices.IndexFunc(f.actions, changes), 0)
}

// markWritten notes the files that will hold a download or a secret. A call that is held may yet be let through
// by its host, so they are marked whatever the decision.
func (f *flows) markWritten(secret int64) {
	var marks []session.Entry
	readsCredential := slices.ContainsFunc(f.actions, func(a action.Action) bool { return a.Has(action.Credential) })
	for path, pending := range f.trace.Written() {
		mark := func(class uint8, from int64) {
			marks = append(marks, session.Entry{Key: f.state.Key(fileSpace, path), Class: class, Source: session.Source{Offset: from}})
		}
		if pending.Dir && pending.Content != "" && len(marks) < maxWritten {
			marks = append(marks, f.unpacked(path)...)
		}
		if pending.Dir || len(marks) >= maxWritten {
			continue
		}
		if found, _ := f.marked(pending.Origin, isDownload); found != nil && pending.Origin != path {
			mark(isDownload, found.Offset)
		} else if word.From(pending.Content, word.Network) && !f.onlyLoopback() {
			mark(isDownload, f.at)
		} else if f.event.Runtime == action.RuntimeFile && f.state.Has(session.Files) && len(f.event.Content) > 0 && pending.Content == f.event.Content {
			f.state.AddNew(session.ForResults, entries([]session.Key{f.state.Key(fileSpace, path+"\x00"+pending.Content)}, byWorkspace, f.at))
		}
		if found, _ := f.marked(pending.Origin, isSecret); found != nil && pending.Origin != path {
			mark(isSecret, found.Offset)
		} else if secret != Nowhere {
			mark(isSecret, secret)
		} else if word.From(pending.Content, word.Secret) || pending.Origin != "" && readsCredential {
			mark(isSecret, f.at)
		}
	}
	if len(marks) > 0 {
		f.state.Set(session.Files)
		f.state.Add(session.ForFacts, marks...)
	}
}
