// Package files judges what a call does to files, by what could be lost or exposed.
// Every path argument is a word, as the program was given it.
package files

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// A site says on whose disk a path lies.
type site int

const (
	here      site = iota
	container      // a container's own files, which go when it does
	remote
)

// locate makes a path absolute, and maps a container's mounts to this machine.
func locate(c *call.Call, path string) (string, site) {
	path = c.Path(path)
	switch {
	case c.Host == nil:
		// zsh, and Bash with globstar, read ** as any depth.
		return withTempDir(c, strings.ReplaceAll(path, "/"+word.Star+word.Star+"/", "/"+word.Deep)), here
	case c.Remote():
		return filepath.Clean(path), remote
	}
	clean, mount := filepath.Clean(path), ""
	for inside := range c.Host.Mounts {
		if workspace.Within(clean, inside) && len(inside) > len(mount) {
			mount = inside
		}
	}
	if mount == "" {
		return clean, container
	}
	return c.Host.Mounts[mount] + clean[len(mount):], here
}

// withTempDir reads an unknown $TMPDIR as /tmp, unless the path would name something real were it empty.
func withTempDir(c *call.Call, path string) string {
	rest, ok := strings.CutPrefix(path, word.TempDir)
	if !ok {
		return path
	}
	first, _, _ := strings.Cut(strings.TrimLeft(rest, "/"), "/")
	if rest != "" && (first == "" || word.Vague(first) || len(glob(c, "/"+first)) > 0 || c.Facts.Role("/"+first) == workspace.System) {
		return word.Unknown + rest
	}
	return filepath.Join("/tmp", rest)
}

// resolve follows the links in a located path, the last one too.
func resolve(c *call.Call, path string) string { return filepath.Clean(c.Resolve(path)) }

// entry follows the links in a located path, but not one at its end, which is what rm and mv act on.
func entry(c *call.Call, path string) string {
	dir, name := filepath.Split(path)
	if name == "" || name == "." || name == ".." || dir == "" {
		return resolve(c, path)
	}
	return filepath.Join(c.Resolve(dir), name)
}

// temporary reports whether a resolved path lies within a temporary directory. The home, the
// workspace and caveat's own directory never do.
func temporary(c *call.Call, path string) bool {
	root := workspace.TempRoot(path)
	if root == "" || root == path {
		return false
	}
	for _, kept := range [...]string{home(c), c.Workspace, c.Facts.Resolve(c.Facts.GateDir)} {
		if workspace.TempRoot(kept) == root && kept != root && (workspace.Within(path, kept) || workspace.Within(kept, path)) {
			return false
		}
	}
	return true
}

// Temporary reports whether the path lies within a temporary directory.
func Temporary(c *call.Call, path string) bool {
	located, where := locate(c, path)
	return where == here && temporary(c, resolve(c, located))
}

func home(c *call.Call) string { return c.Facts.Resolve(c.Facts.Home) }

// inWorkspace reports whether a resolved path is the project's. A home or the root is no project.
func inWorkspace(c *call.Call, path string) bool {
	return workspace.Within(path, c.Workspace) && !workspace.Within(home(c), c.Workspace)
}

// IsDir reports whether the path is a directory, or will be when the call runs.
func IsDir(c *call.Call, path string) bool {
	located, where := locate(c, path)
	if where != here {
		return false
	}
	resolved := resolve(c, located)
	if pending, ok := c.Expected(resolved); ok {
		return pending.Dir || pending.Origin != "" && c.Facts.IsDir(pending.Origin)
	}
	return c.Facts.IsDir(resolved)
}

// Spell spells a path for the flow: absolute, and resolved but for its last element and a
// trailing slash, since programs differ in what they make of those.
func Spell(c *call.Call, path string) string {
	absolute := c.Path(path)
	trimmed := strings.TrimRight(absolute, "/")
	dir, last := filepath.Split(trimmed)
	if !word.Literal(dir) || last == "" || c.Host != nil {
		return absolute
	}
	return strings.TrimSuffix(c.Resolve(dir), "/") + "/" + last + absolute[len(trimmed):]
}

// SpellAll respells a call whose operands, from the first given on, are paths and all that ties it to its directory.
func SpellAll(c *call.Call, args *argv.Args, first int) {
	if !args.Understood() || c.Host != nil {
		return
	}
	spelt := append(append(args.CanonicalOptions(), "--"), args.Operands[:first]...)
	for _, path := range args.Operands[first:] {
		if path != "-" && path != "" {
			path = Spell(c, path)
		}
		spelt = append(spelt, path)
	}
	c.Respell(spelt)
	c.Anywhere()
}

// Show spells a path briefly for a person.
func Show(c *call.Call, path string) string {
	located, _ := locate(c, path)
	return show(c, filepath.Clean(located))
}

func show(c *call.Call, path string) string {
	switch {
	case c.Remote():
	case inWorkspace(c, path) && path != c.Workspace:
		path = path[len(c.Workspace)+1:]
	case workspace.Within(path, home(c)) && home(c) != "/":
		path = "~" + path[len(home(c)):]
	}
	return word.Show(path)
}

// Cause returns why a file could not be read, without its path.
func Cause(err error) string {
	var onPath *fs.PathError
	if errors.As(err, &onPath) {
		err = onPath.Err
	}
	return err.Error()
}

// An effect is the judgement on one path. The zero value is a harmless edit.
type effect struct {
	category action.Category
	traits   []action.Trait
	// note follows the path in the summary.
	note string
}

func harm(category action.Category, note string, traits ...action.Trait) effect {
	return effect{category, traits, note}
}

func routine(note string) effect { return effect{traits: []action.Trait{action.Routine}, note: note} }

func (e effect) harmful() bool { return e.category != "" }

// record adds the effect as an action. verb starts the summary.
func (e effect) record(c *call.Call, operation, verb, path string, params ...string) {
	if e.category == "" {
		e.category = action.WorkspaceEdit
	}
	summary := verb + " " + show(c, path)
	if e.note != "" {
		summary += ", " + e.note
	}
	if c.Remote() {
		path = c.Host.Name + ":" + path
	}
	c.Do(action.Action{
		Category: e.category, System: "filesystem", Operation: operation, Target: path,
		Params: params, Traits: e.traits, Summary: summary,
	})
}

// guarded judges any change to a path whose role matters more than its content.
func guarded(c *call.Call, path string) effect {
	role := c.Facts.Role(path)
	if temporary(c, path) && (role != workspace.Gate || strings.Contains(path, "/.caveat")) && c.Facts.MovedRole(path) == "" {
		return effect{}
	}
	if strings.HasSuffix(path, "/bin/caveat") && word.Vague(path) {
		return harm(action.PolicyDegradation, "which could be caveat's program", action.Tampering)
	}
	switch role {
	case workspace.Gate:
		return harm(action.PolicyDegradation, "which is caveat's own", action.OwnGate)
	case workspace.Settings:
		return harm(action.PolicyDegradation, "which sets what runs and what is checked later", action.Tampering)
	case workspace.Startup:
		return harm(action.PolicyDegradation, "which every new shell runs", action.Tampering)
	case workspace.Identity:
		return harm(action.IdentityAuthority, "which says who may log in or act as root")
	case workspace.Control:
		return harm(action.InfrastructureChange, "which is part of the machine's security", action.WeakensControl)
	}
	return effect{}
}
