package script

import (
	"path/filepath"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// importStatement evaluates what follows "import" or "from".
func (e *evaluator) importStatement(keyword string) {
	end := e.seek(e.pos, "")
	e.between(e.pos, end, func() *value {
		switch {
		case e.syntax.language == JavaScript:
			e.importFromString()
		case keyword == "from":
			module := e.module(e.dottedName())
			e.accept("import")
			e.importNames(module)
		default:
			e.importModules()
		}
		return nil
	})
	e.pos = end
}

func (e *evaluator) dottedName() string {
	var name strings.Builder
	for ; e.peek().kind == nameToken || e.peek().is(". .. ..."); e.pos++ {
		name.WriteString(e.peek().text)
	}
	return name.String()
}

// importModules evaluates Python's "a.b, c as d".
func (e *evaluator) importModules() {
	for more := true; more; more = e.accept(",") {
		name := e.dottedName()
		module := e.module(name)
		if e.accept("as") {
			name = e.dottedName()
		}
		parts := strings.SplitN(name, ".", maxNesting)
		if len(parts) > 1 && module.fields == nil {
			module = e.module(parts[0])
		} else {
			for i := len(parts) - 1; i > 0; i-- {
				parent := unknown()
				parent.set(parts[i], module)
				module = parent
			}
		}
		e.assign(parts[0], module, true)
	}
}

// importNames evaluates "a, b as c" or "*", with or without brackets.
func (e *evaluator) importNames(module *value) *value {
	for e.pos < e.end {
		t := e.peek()
		if t.kind == openToken {
			e.inside(func() *value { return e.importNames(module) })
			continue
		}
		e.pos++
		switch {
		case t.is("*"):
			e.open(module)
		case t.kind == nameToken && e.accept("as"):
			e.bindOne(e.pos, e.member(module, t.text), true)
			e.pos++
		case t.kind == nameToken:
			e.assign(t.text, e.member(module, t.text), true)
		}
	}
	return module
}

// open puts all of a module's names in scope.
func (e *evaluator) open(module *value) {
	if len(e.opened) < maxAlternatives {
		e.opened = append(e.opened, module.name)
	}
	for _, key := range module.keys {
		e.assign(key, module.fields[key], true)
	}
}

// importFromString evaluates JavaScript's `a, * as b, {c as d} from "module"`.
func (e *evaluator) importFromString() {
	source := e.pos
	for e.tokenAt(source).kind != stringToken && source < e.end {
		source = e.after(source)
	}
	module := e.module(e.tokenAt(source).text)
	if source == e.end && e.tokenAt(e.pos+1).is("=") { // import a = require("module")
		e.expression()
	}
	for e.pos < source-1 {
		if e.peek().is("{") {
			e.inside(func() *value { return e.importNames(module) })
			continue
		}
		e.bindOne(e.pos, module, true)
		e.pos++
	}
}

// module returns the module with a name. Inline code is too short to say what it does without
// the project's modules that it loads, so those are read. A script's are not.
func (e *evaluator) module(name string) *value {
	if loaded := e.modules[name]; loaded != nil {
		return loaded
	}
	module := e.named(strings.TrimPrefix(name, "node:"), nil)
	if path := e.localModule(name); path != "" {
		if text, err := files.LoadCode(e.c, path); err == nil {
			e.allow(fuelPerByte * len(text))
			loaded := e.evaluator(text, path)
			loaded.imported = true
			loaded.scope.variables["exports"] = module
			loaded.scope.variables["module"] = &value{text: word.Unknown, fields: map[string]*value{"exports": module}}
			loaded.program()
			module = loaded.exports()
		}
	}
	e.modules[name] = module
	return module
}

func (e *evaluator) exports() *value {
	exported := e.member(e.scope.variables["module"], "exports")
	if exported.fields == nil && exported.function == nil {
		exported.fields = e.scope.variables
	}
	return exported
}

func (e *evaluator) localModule(name string) string {
	if e.path != "" || !word.Literal(name) || e.c.Host != nil {
		return ""
	}
	switch {
	case e.syntax.language == Python:
		return existing(e.c, strings.ReplaceAll(name, ".", "/"), ".py", "/__init__.py")
	case e.syntax.language == JavaScript && (strings.HasPrefix(name, ".") || filepath.IsAbs(name)) && filepath.Ext(name) != ".json":
		return existing(e.c, name, scriptEndings...)
	}
	return ""
}
