package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// directoryStack holds what pushd saves. No script can name it.
const directoryStack = "directory stack"

// changeDirectory evaluates cd, pushd and popd. Where the directory may be missing, the old one
// stays possible, so that `cd missing; rm -rf *` is judged where it would really run.
func (e *evaluator) changeDirectory(name string, args []string, f frame, s state) outcome {
	x := e.expansion(f, s)
	physical := slices.Contains(args, "-P")
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		args = args[1:]
	}
	stack, _ := s.variable(directoryStack)
	target := word.Unknown
	switch {
	case name == "popd" && len(args) == 0 && len(stack.values) > 0:
		last := len(stack.values) - 1
		target, stack.values = stack.values[last], stack.values[:last]
	case name == "popd" || name == "pushd" && len(args) == 0:
	case len(args) == 0:
		target = x.scalar("HOME")
	case args[0] == "-":
		target = x.scalar("OLDPWD")
	default:
		target = e.matches(f, s, args[:1])[0]
	}
	if _, searched := s.variable("CDPATH"); searched && !strings.HasPrefix(target, "/") && !strings.HasPrefix(target, ".") {
		target = word.Unknown
	}
	if name == "pushd" {
		stack.values = append(slices.Clone(stack.values), s.dir)
	}

	if name == "pushd" || name == "popd" {
		e.print(f, s, word.Unknown) // the stack
	} else if len(args) > 0 && args[0] == "-" {
		e.print(f, s, target+"\n")
	}

	c := e.bare(f, s, name)
	moved := s.with(variable{name: "OLDPWD", values: []string{s.dir}})
	moved.arrived = false
	if name == "pushd" || name == "popd" {
		moved = moved.with(stack)
	}
	moved.dir = c.Path(target)
	if physical {
		moved.dir = c.Resolve(moved.dir)
	}
	if !word.Vague(moved.dir) {
		moved.dir = filepath.Clean(moved.dir)
	}
	if f.host == nil && files.IsDir(c, moved.dir) {
		e.unspent = true
		return succeeds(moved, nothing)
	}
	step := e.step([]string{"cd", moved.dir}, s)
	if f.host != nil {
		return succeeds(moved, step)
	}
	return outcome{ok: []state{moved}, failed: []state{s}, step: step}
}
