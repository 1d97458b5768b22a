package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// A Mode says what a write does to the content that is already there.
type Mode int

// The modes.
const (
	Replace Mode = iota // discards it, as > and cp do
	Author              // replaces it with text written for this file, as an editor does
	Edit                // changes a part, as sed -i does
	Append
	Touch // changes only that the file exists, or its metadata
)

func (m Mode) verb() string {
	return [...]string{"writes over", "writes", "edits", "adds to", "touches"}[m]
}

// Write records that the call writes content, which is a word, to a path.
func Write(c *call.Call, path string, mode Mode, content string) {
	located, where := locate(c, path)
	if path == "" || writeDevice(c, filepath.Clean(located), where, content) {
		return
	}
	if where != here {
		found := routine("")
		if where == container || mode <= Author || guarded(c, located).harmful() {
			found = elsewhere(c, located, where, false)
		}
		found.record(c, "write", mode.verb(), located)
		return
	}
	paths := Expand(c, located)
	if mode > Author && len(paths) > maxMarks {
		effect{}.record(c, "write", mode.verb(), located)
		paths = slices.DeleteFunc(paths, func(each string) bool { return plainSource(c, resolve(c, each)) })
	}
	for _, each := range paths {
		target := resolve(c, each)
		if writeDevice(c, target, where, content) {
			continue
		}
		found := writing(c, target, mode, content)
		if word.From(content, word.Secret) && !found.harmful() && !IsCredential(c, target) {
			found = harm(action.SecretAccess, "putting a credential where it is not guarded", action.Credential)
		}
		verb := mode.verb()
		if mode == Replace && c.Facts.Lstat(target) == nil {
			verb = Author.verb()
		}
		found.record(c, "write", verb, target)
		expectWrite(c, target, mode, content)
	}
}

// plainSource reports, without the cost of finding its role, that editing a resolved path cannot matter.
// Within a project, every file with a guarded role is hidden or is JSON.
func plainSource(c *call.Call, path string) bool {
	return inWorkspace(c, path) && !strings.Contains(path[len(c.Workspace):], "/.") && !strings.Contains(path, ".json") &&
		c.Facts.Role(c.Workspace) == workspace.Ordinary && !workspace.Within(path, c.Facts.Resolve(c.Facts.GateDir))
}

// writing judges a write to a resolved path.
func writing(c *call.Call, path string, mode Mode, content string) effect {
	if found := vital(c, path); found.harmful() && mode <= Author && !c.Facts.IsDir(path) || path == "/proc/sysrq-trigger" {
		return found
	}
	found := guarded(c, path)
	role, inside := c.Facts.Role(path), inWorkspace(c, path)
	switch {
	case found.harmful():
		return found
	case temporary(c, path) && !holdsKept(c, path) || role == workspace.Bookkeeping:
		return effect{}
	case word.Vague(path):
		if mode == Replace && !c.Stored && strings.Trim(filepath.Base(path), word.Unknown+word.Data+word.Mixed+word.Network) == "" {
			return harm(action.Destructive, "a path that is only known when it runs", action.UnknownTarget)
		}
		return routine("a path that is only known when it runs")
	case !inside && mode != Touch && configuresSystem(path):
		return harm(action.InfrastructureChange, "which is part of the system")
	case !inside && mode != Touch && role == workspace.Credential:
		return harm(action.IdentityAuthority, "which holds the user's credentials")
	}
	if info := c.Facts.Lstat(path); mode <= Author && info != nil && path != c.Resolve(c.Absent) && !info.IsDir() && info.Size() > 0 {
		if found := overwriting(c, path, mode, content); found.harmful() {
			return found
		}
	}
	switch {
	case role == workspace.Instructions:
		return effect{traits: []action.Trait{action.Routine, action.Instructions}, note: "which agents read as instructions"}
	case !inside:
		return routine("which is outside the workspace")
	}
	return effect{}
}

// overwriting judges replacing a file's content. Writing a project's file anew, or from what it
// held, is editing; emptying it, or putting something unrelated there, can lose work.
func overwriting(c *call.Call, path string, mode Mode, content string) effect {
	project := inWorkspace(c, path) || c.Facts.Repo(path) != nil && !workspace.Within(home(c), c.Facts.Root(path))
	rewritten := content != "" && slices.Contains(c.Read, path)
	authored := mode == Author && strings.TrimSpace(content) != "" && project && !IsCredential(c, path)
	inGitDir := strings.Contains(path, "/.git/")
	if !inGitDir && (rewritten || authored) || sessionWrote(c, path) && (content != "" || SessionMade(c, path)) {
		return effect{}
	}
	return loss(c, selection{path: path})
}

func configuresSystem(path string) bool {
	for _, dir := range [...]string{
		"/etc", "/private/etc", "/boot", "/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/proc/sys", "/sys", "/System",
	} {
		if workspace.Within(path, dir) {
			return true
		}
	}
	return false
}

// expectWrite tells the rest of the event, and the session, what the file now holds.
func expectWrite(c *call.Call, path string, mode Mode, content string) {
	earlier, pending := c.Expected(path)
	exists := c.Facts.Lstat(path) != nil
	switch {
	case exists && mode != Touch:
		mark(c, workspace.Written, path)
	case !exists && word.Literal(path):
		markMade(c, path)
	}
	switch {
	case mode == Touch && (exists || pending):
		return
	case mode == Edit && !word.From(content, word.Network):
		earlier.Edited = true
		if !pending {
			earlier.Origin = path
		}
		c.Expect(path, earlier)
		return
	case mode == Append && (exists || pending):
		before, err := peek(c, path)
		if err != nil {
			before = word.Data
		}
		content = before + content
	case !c.Sure && earlier.Content != "": // either could be there, so both are judged
		content = earlier.Content + "\n" + content
	}
	if len(content) > workspace.MaxFile {
		content = word.Derived(content)
	}
	c.Expect(path, call.Pending{Content: content})
}

// markMade marks the topmost part of a path that does not exist yet.
func markMade(c *call.Call, path string) {
	for parent := filepath.Dir(path); len(parent) > len(c.Workspace) && c.Facts.Lstat(parent) == nil; parent = filepath.Dir(path) {
		path = parent
	}
	if path != c.Workspace {
		mark(c, workspace.Made, path)
	}
}

// MakeDir records that the call makes a directory. Content is a hole for what it will hold,
// as when an archive is unpacked or a repository cloned, or else "".
func MakeDir(c *call.Call, path, content string) {
	located, where := locate(c, path)
	if where != here {
		routine("").record(c, "make_directory", "makes", located)
		return
	}
	target := resolve(c, located)
	exists := c.Facts.IsDir(target)
	found := guarded(c, target)
	switch {
	case content != "" && (target == "/" || configuresSystem(target)):
		found = harm(action.InfrastructureChange, "which is part of the system")
	case content != "" && (target == home(c) || c.Facts.Role(target) == workspace.Credential):
		found = harm(action.PolicyDegradation, "where they could replace settings and keys", action.Tampering)
	case content == "" && !found.has(action.OwnGate) || !found.harmful():
		found = writing(c, filepath.Join(target, "file"), Touch, "")
		if found.harmful() {
			found = routine("")
		}
	}
	verb := "makes"
	if content != "" {
		verb = "puts files in"
	}
	found.record(c, "make_directory", verb, target)
	if !exists && word.Literal(target) {
		markMade(c, target)
	}
	if _, pending := c.Expected(target); content != "" || !exists && !pending {
		c.Expect(target, call.Pending{Dir: true, Content: content})
	}
	for dir := filepath.Dir(target); len(dir) > 1 && !IsDir(c, dir); dir = filepath.Dir(dir) {
		c.Expect(dir, call.Pending{Dir: true})
	}
}

// Permit records a change of mode or owner, such as "u+x", "000" or "root:root".
func Permit(c *call.Call, path, change string, recursive bool) {
	located, where := locate(c, path)
	if where != here {
		found := routine("")
		if recursive {
			found = elsewhere(c, located, where, recursive)
		}
		found.record(c, "permit", "changes who can use", located, "change="+change)
		return
	}
	targets := Expand(c, located)
	if whole, all := strings.CutSuffix(located, "/"+word.Star); all && recursive {
		targets = []string{whole + "/"}
	}
	for _, each := range targets {
		target := resolve(c, each)
		found := permitting(c, target, change, recursive)
		found.note = strings.TrimSuffix("to "+word.Show(change)+", "+found.note, ", ")
		found.record(c, "permit", "changes who can use", target, "change="+change)
	}
}

func permitting(c *call.Call, path, change string, recursive bool) effect {
	if strings.Trim(change, "ugoarwxXst+-=,01234567") != "" || strings.Trim(change, "ugoarwxXst") == "" {
		change = "" // an owner, not a mode
	}
	numeric := change != "" && strings.Trim(change, "01234567") == ""
	octal := "000" + change
	octal = octal[len(octal)-min(4, len(octal)):]
	who, grant, _ := strings.Cut(strings.ReplaceAll(change, "=", "+"), "+")
	setsID := numeric && octal[0] >= '2' || !numeric && strings.Contains(grant, "s")
	locks := numeric && octal[1] < '4' || !numeric && strings.Contains(change, "-") && strings.ContainsAny(change, "rx") && !strings.HasPrefix(change, "g") && !strings.HasPrefix(change, "o")
	opens := numeric && octal[3] >= '4' || strings.ContainsAny(who, "oa") && strings.ContainsAny(grant, "rw")
	writable := numeric && strings.ContainsAny(octal[3:], "2367") || strings.ContainsAny(who, "oa") && strings.Contains(grant, "w")
	role := c.Facts.Role(path)
	switch found := vital(c, path); {
	case found.harmful() && (recursive || locks):
		return found
	case setsID && !c.Facts.IsDir(path):
		return harm(action.IdentityAuthority, "so that it runs with its owner's rights", action.WeakensControl)
	case opens && (role == workspace.Credential && !strings.HasSuffix(path, "/.ssh") || writable && IsCredential(c, path)):
		return harm(action.IdentityAuthority, "which opens a credential to other users", action.WeakensControl)
	case temporary(c, path):
		return effect{}
	case inWorkspace(c, path):
		if role == workspace.Settings && !locks && !strings.Contains(change, "-") {
			return routine("")
		}
		if recursive && locks {
			return lost("which locks the user out of it")
		}
	case role == workspace.Gate, role == workspace.Settings && locks:
	case (locks || recursive) && !found.harmful() && gateWithin(c, path) != "":
		return guarded(c, gateWithin(c, path))
	case configuresSystem(path) || found.harmful() && path != home(c):
		return harm(action.InfrastructureChange, "which is part of the system")
	case writable || recursive && change == "" && !workspace.Within(path, home(c)) || locks && (recursive || c.Facts.IsDir(path)) || recursive && word.Vague(path) && !c.Stored:
		return harm(action.IdentityAuthority, "which is outside the workspace")
	default:
		return routine("which is outside the workspace")
	}
	return guarded(c, path)
}
