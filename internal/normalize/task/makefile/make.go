package makefile

import (
	"errors"
	"io/fs"
	"strings"
)

// A System is the world around one run of make. Its strings are words, and its paths are
// absolute or relative to make's directory.
type System interface {
	// Include returns a makefile, or false if there is none to read.
	Include(path string) (File, bool)
	Getenv(name string) (string, bool)
	// Glob returns the existing paths that match, spelt as the pattern is.
	Glob(pattern string) []string
	// Stat returns nil for a path that is missing.
	Stat(path string) fs.FileInfo
	// Current reports whether the files that exist will still be there when make looks.
	Current() bool
	Write(path, text string, appends bool)
	// Run judges a command, and returns its output.
	Run(command Command) string
	// Missing reports a goal that has no rule.
	Missing(goal string)
	// Unseen reports code that was not read, in a phrase such as "loads the plugin x.so".
	Unseen(summary string)
}

// A Command is a recipe line or the argument of $(shell).
type Command struct {
	// Shell is the interpreter and its flags.
	Shell []string
	Text  string
	// Env holds the exported variables, each "NAME=value".
	Env []string
	// Captured is set for $(shell).
	Captured bool
}

// An Invocation is what make's command line asks for.
type Invocation struct {
	Dir   string
	Files []string
	// Evaluate is makefile text that is read first.
	Evaluate    []string
	Assignments []string
	Goals       []string
	// DryRun runs only the lines that start with + or call $(MAKE).
	DryRun bool
	// EnvironmentWins is -e, and Always is -B.
	EnvironmentWins, Always bool
}

// ErrTooComplex means that a limit was reached, so that some commands were not seen.
var ErrTooComplex = errors.New("takes too much work to follow")

// The limits are many times what the makefiles of large projects need.
const (
	maxWork  = 16 << 20 // bytes expanded, with a charge for each step
	stepCost = 32
	maxDepth = 200 // of references, includes and prerequisites together
	// maxReadings bounds the ways to read one line, and the values of one variable.
	maxReadings = 64
)

// A machine is the state of one run.
type machine struct {
	Invocation
	system System

	variables map[string]variable
	exported  []string
	exportAll bool
	choices   *choices
	outputs   map[string]string

	rules     map[string][]*rule
	patterns  []*rule
	scoped    []scopedAssignment
	open      []*rule
	defaults  []string
	settled   bool // the default goal is known
	makefiles []string
	branches  []branch

	visited     map[string]bool
	work, depth int
}

// Run reads the makefiles, and hands the system every command that the goals could run.
func Run(system System, invocation Invocation) error {
	m := &machine{
		Invocation: invocation, system: system, variables: map[string]variable{},
		outputs: map[string]string{}, rules: map[string][]*rule{}, visited: map[string]bool{},
	}
	for _, text := range m.Assignments {
		if found, _ := parseAssignment(text); found != nil {
			found.export = true
			m.assign(*found, fromCommandLine)
		}
	}
	for _, text := range m.Evaluate {
		m.read(Parse(text))
	}
	inherited, _ := system.Getenv("MAKEFILES")
	for _, path := range strings.Fields(inherited) {
		m.include(path, true)
	}
	m.defaults, m.settled = nil, false
	for _, path := range m.Files {
		m.include(path, true)
	}
	m.makeGoals()
	if m.work > maxWork {
		return ErrTooComplex
	}
	return nil
}

// descend charges for one nested step, and reports whether it may go on. If so, ascend must follow.
func (m *machine) descend(size int) bool {
	m.work += stepCost + size
	if m.depth >= maxDepth {
		m.giveUp()
	}
	if m.work > maxWork {
		return false
	}
	m.depth++
	return true
}

func (m *machine) ascend() { m.depth-- }

func (m *machine) giveUp() { m.work = maxWork + 1 }
