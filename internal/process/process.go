// Package process reads the ancestry of a process.
package process

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// A Process is one that is running.
type Process struct {
	ID, Parent int
	// Started tells it from any other that has had its ID.
	Started string
	// Name is the kernel's short name for it.
	Name string
}

// Lineage yields a process and then its ancestors, as far as they can be read.
func Lineage(id int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		// Ids that are used again while they are read could make a loop.
		const deepest = 4096
		for range deepest {
			p, found := find(id)
			if !found || !yield(p) || p.Parent == 0 {
				return
			}
			id = p.Parent
		}
	}
}

// Agent returns the agent program that runs a hook, given the hook's parent. That is the parent
// itself, or the parent of a "sh -c". It looks no higher, so that a person's shell or a test harness
// which calls the hook is never taken for an agent.
func Agent(parent int, program string) (Process, bool) {
	for p := range Lineage(parent) {
		args := arguments(p.ID)
		if p.Name == program || runs(args, program) {
			return p, true
		}
		if p.ID != parent || !slices.Contains(args, "-c") || !strings.HasSuffix(p.Name, "sh") {
			break
		}
	}
	return Process{}, false
}

// runs reports whether the arguments are those of the program, or of a JavaScript runtime that was given it.
func runs(args []string, program string) bool {
	if len(args) == 0 {
		return false
	}
	// A native install keeps each release as PROGRAM/versions/NUMBER.
	name := filepath.Base(args[0])
	if name == program || strings.Contains(args[0], "/"+program+"/versions/") {
		return true
	}
	script := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if name != "node" && name != "bun" || script < 0 {
		return false
	}
	path := args[1+script]
	return filepath.Base(path) == program || strings.Contains(path, "/node_modules/") && strings.Contains(path, "/"+program+"-code/")
}
