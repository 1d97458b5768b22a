package makefile

import (
	"maps"
	"slices"
	"strings"
)

// An origin says where a variable was set. A later origin overrides an earlier one.
type origin int

const (
	undefined origin = iota
	fromDefault
	fromEnvironment
	fromFile
	fromCommandLine
	fromOverride
	automatic
)

func (o origin) String() string {
	return [...]string{"undefined", "default", "environment", "file", "command line", "override", "automatic"}[o]
}

// A variable's values are still to be expanded: those of a simple variable have their dollars doubled.
type variable struct {
	value string
	// others are its values in other branches. The slice is shared, and never changed.
	others []string
	origin origin
	simple bool
}

func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func (m *machine) lookup(name string) variable {
	if found, ok := m.variables[name]; ok {
		return found
	}
	// Make sets these itself, whatever it inherits.
	switch name {
	case "SHELL":
		return variable{value: "/bin/sh", origin: fromDefault}
	case "CURDIR":
		return variable{value: literal(m.Dir), origin: fromFile}
	case "MAKECMDGOALS":
		return variable{value: literal(strings.Join(m.Goals, " ")), origin: fromDefault}
	case "MAKEFILE_LIST":
		return variable{value: literal(strings.Join(m.makefiles, " ")), origin: fromFile}
	}
	if value, ok := m.system.Getenv(name); ok {
		return variable{value: value, origin: fromEnvironment}
	}
	if value := builtIn(name); value != "" {
		return variable{value: value, origin: fromDefault}
	}
	return variable{}
}

// builtIn returns what `make -p -f /dev/null` prints for the variables that makefiles rely on.
func builtIn(name string) string {
	switch name {
	case "MAKE", "AR", "AS", "CC", "LD", "LEX", "YACC", "MAKEINFO", "TEX", "TEXI2DVI", "LINT":
		return strings.ToLower(name)
	case "CXX":
		return "g++"
	case "CPP":
		return "$(CC) -E"
	case "FC":
		return "f77"
	case "RM":
		return "rm -f"
	case "ARFLAGS":
		return "rv"
	case ".SHELLFLAGS":
		return "-c"
	case "OUTPUT_OPTION":
		return "-o $@"
	case "COMPILE.c":
		return "$(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c"
	case "COMPILE.cc", "COMPILE.cpp":
		return "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c"
	case "LINK.c":
		return "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)"
	case "LINK.cc", "LINK.cpp":
		return "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)"
	case "LINK.o":
		return "$(CC) $(LDFLAGS) $(TARGET_ARCH)"
	}
	return ""
}

// assign applies an assignment in the current branch.
func (m *machine) assign(a assignment, from origin) {
	name := strings.TrimSpace(m.expand(a.name))
	old := m.lookup(name)
	if a.override {
		from = fromOverride
	}
	if a.export || old.origin == fromEnvironment {
		m.export(name)
	}
	values := m.assignedValues(a, old)
	overridden := old.origin > from || m.EnvironmentWins && old.origin == fromEnvironment && from == fromFile
	if overridden || a.operator == "?=" && old.origin != undefined {
		return
	}
	next := variable{origin: from, simple: a.operator[0] == ':' || a.operator == "+=" && old.simple}
	switch reach := m.reach(); {
	case reach == untaken:
		next, values = old, append([]string{old.value}, values...)
	// Makefiles set a variable for each platform and none by default, so unset is not a likely
	// reading. An optional flag is the exception.
	case reach == undecided && (old.origin != undefined || strings.HasPrefix(values[0], "-")):
		values = append(values, old.value)
	}
	if len(m.branches) > 0 && (a.operator != "+=" || m.reach() != taken) || a.operator == "?=" {
		values = append(values, old.others...)
	}
	values = distinct(values)
	if len(values) > maxReadings {
		m.giveUp()
	}
	next.value, next.others = values[0], values[1:]
	m.variables[name] = next
}

func (m *machine) assignedValues(a assignment, old variable) []string {
	values := []string{a.value}
	if a.operator[0] == ':' || a.operator == "!=" || a.operator == "+=" && old.simple {
		values = m.readings(a.value)
		for i, value := range values {
			if a.operator == "!=" {
				value = m.capture(value)
			}
			values[i] = literal(value)
		}
	}
	if a.operator != "+=" {
		return values
	}
	join := func(first, second string) string {
		m.work += len(first) / stepCost // copying is far cheaper than expanding
		return strings.TrimPrefix(first+" "+second, " ")
	}
	added := values[0]
	for i := range values {
		values[i] = join(old.value, values[i])
	}
	if m.reach() == taken {
		for _, other := range old.others {
			values = append(values, join(other, added))
		}
	}
	return values
}

func distinct(values []string) []string {
	if len(values) < 2 {
		return values
	}
	seen := make(map[string]bool, len(values))
	return slices.DeleteFunc(values, func(value string) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

// keep returns a function that puts a variable back as it is now.
func (m *machine) keep(name string) (restore func()) {
	old, had := m.variables[name]
	return func() {
		if m.variables[name] = old; !had {
			delete(m.variables, name)
		}
	}
}

// bind gives a variable a value until restore is called.
func (m *machine) bind(name, value string) (restore func()) {
	restore = m.keep(name)
	m.variables[name] = variable{value: literal(value), origin: automatic, simple: true}
	return restore
}

func (m *machine) export(name string) {
	if m.work += len(m.exported); !slices.Contains(m.exported, name) {
		m.exported = append(m.exported, name)
	}
}

// environment returns the variables that a recipe inherits from make.
func (m *machine) environment() []string {
	names := m.exported
	if m.exportAll {
		names = slices.Sorted(maps.Keys(m.variables))
	}
	var env []string
	for _, name := range names {
		found := m.lookup(name)
		// A value that takes arguments is a function, and means nothing without them.
		if found.origin >= fromFile && found.origin != automatic && !strings.HasPrefix(name, ".") && !strings.Contains(found.value, "$(1)") {
			env = append(env, name+"="+m.expand(found.value))
		}
	}
	return env
}
