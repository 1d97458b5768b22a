// Package justfile parses the files of the just command runner.
package justfile

import (
	"fmt"
	"slices"
	"strings"
)

// A File is one justfile, without the files it imports.
type File struct {
	Assignments []Assignment
	Recipes     []*Recipe
	Aliases     map[string]string
	// Settings hold a list for `set shell`, one value for the others, and the name true for a bare switch.
	Settings map[string][]Expression
	Imports  []Import
}

// An Assignment is a variable, or a recipe's parameter with its default.
type Assignment struct {
	Name               string
	Value              Expression
	Exported, Variadic bool
}

// An Import is an import statement or, if it has a name, a module. A module's path can be empty.
type Import struct {
	Module, Path string
	Optional     bool
}

// A Recipe is a named list of commands.
type Recipe struct {
	Name       string
	Attributes map[string][]Expression
	Parameters []Assignment
	// Before and After are its dependencies, each a Call.
	Before, After []Expression
	// Lines are its body without the indentation, each a Concatenation.
	Lines []Expression
}

type parser struct {
	text  string
	at    int
	depth int
	// brackets counts the open brackets, within which a newline is only space.
	brackets int
	err      error
}

// Parse reads a justfile. Its error gives the line.
func Parse(text string) (*File, error) {
	p := &parser{text: strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n") + "\n"}
	file := &File{Aliases: map[string]string{}, Settings: map[string][]Expression{}}
	attributes := map[string][]Expression{}
	for p.skip(); p.at < len(p.text); p.skip() {
		switch {
		case p.take("\n"):
		case p.take("["):
			p.attributes(attributes)
		default:
			p.item(file, attributes)
			attributes = map[string][]Expression{}
		}
	}
	return file, p.err
}

func (p *parser) attributes(into map[string][]Expression) {
	p.brackets++
	for p.err == nil && !p.peek("]") {
		name := p.name()
		var args []Expression
		if p.take(":") {
			args = []Expression{p.expression()}
		} else if p.take("(") {
			args = p.list(")")
		}
		into[name] = args
		p.take(",")
	}
	p.brackets--
	p.expect("]")
}

func (p *parser) item(file *File, attributes map[string][]Expression) {
	start := p.at
	p.take("@")
	keyword := p.name()
	// A function is kept as a variable, so that the commands in it are still seen.
	if p.take("(") {
		p.list(")")
	}
	if p.take(":=") {
		file.Assignments = append(file.Assignments, Assignment{Name: keyword, Value: p.expression()})
	} else if !p.statement(keyword, file) {
		p.at = start
		file.Recipes = append(file.Recipes, p.recipe(attributes))
	}
}

// statement reads what follows a keyword, and reports false if the keyword is really a recipe's name.
func (p *parser) statement(keyword string, file *File) bool {
	if !slices.Contains([]string{"import", "mod", "set", "alias", "export", "unexport", "eager"}, keyword) {
		return false
	}
	optional := p.take("?")
	if keyword == "import" && p.atString() {
		file.Imports = append(file.Imports, Import{Path: p.quoted().Text, Optional: optional})
		return true
	}
	name := p.optionalName()
	switch {
	case name == "":
		return false
	case keyword == "mod" && p.atString():
		file.Imports = append(file.Imports, Import{name, p.quoted().Text, optional})
	case keyword == "mod" && p.peek("\n"):
		file.Imports = append(file.Imports, Import{name, "", optional})
	case p.peek("\n"):
		file.Settings[name] = []Expression{{Kind: Variable, Text: "true"}}
	case !p.take(":="):
		return false
	case keyword == "alias":
		file.Aliases[name] = p.path()
	case keyword == "set" && p.take("["):
		file.Settings[name] = p.list("]")
	case keyword == "set":
		file.Settings[name] = []Expression{p.expression()}
	default:
		file.Assignments = append(file.Assignments, Assignment{Name: name, Value: p.expression(), Exported: keyword == "export"})
	}
	return true
}

func (p *parser) recipe(attributes map[string][]Expression) *Recipe {
	p.take("@")
	recipe := &Recipe{Name: p.name(), Attributes: attributes}
	for p.err == nil && !p.take(":") {
		parameter := Assignment{Variadic: p.take("*") || p.take("+"), Exported: p.take("$"), Name: p.name()}
		if p.take("=") {
			parameter.Value = p.value()
		}
		recipe.Parameters = append(recipe.Parameters, parameter)
	}
	for list := &recipe.Before; p.err == nil && !p.take("\n"); {
		if p.take("&&") {
			list = &recipe.After
		}
		*list = append(*list, p.dependency())
	}
	recipe.Lines = p.body()
	return recipe
}

func (p *parser) dependency() Expression {
	if !p.take("(") {
		return Expression{Kind: Call, Text: p.path()}
	}
	p.brackets++
	name := p.path()
	p.brackets--
	return Expression{Kind: Call, Text: name, Operands: p.list(")")}
}

func (p *parser) body() []Expression {
	var lines []Expression
	for indent := ""; p.at < len(p.text); {
		line, _, _ := strings.Cut(p.text[p.at:], "\n")
		content := strings.TrimLeft(line, " \t")
		if content != "" && content == line {
			break
		}
		if indent == "" && content != "" {
			indent = line[:len(line)-len(content)]
		}
		p.at += len(line) - len(strings.TrimPrefix(line, indent))
		if parsed := p.interpolated("\n"); indent != "" {
			lines = append(lines, parsed)
		}
	}
	return lines
}

// interpolated reads text with {{ expressions }} in it, up to and past the end mark.
func (p *parser) interpolated(end string) Expression {
	line := Expression{Kind: Concatenation}
	start := p.at
	flush := func() { line.Operands = append(line.Operands, Expression{Text: p.text[start:p.at]}) }
	for p.at < len(p.text) && !strings.HasPrefix(p.text[p.at:], end) {
		if !strings.HasPrefix(p.text[p.at:], "{{") {
			p.at++
			continue
		}
		flush()
		p.at += 2
		if strings.HasPrefix(p.text[p.at:], "{{") {
			start, p.at = p.at, p.at+2
			continue
		}
		line.Operands = append(line.Operands, p.enclosed("}}"))
		start = p.at
	}
	flush()
	p.at = min(p.at+len(end), len(p.text))
	return line
}

func (p *parser) skip() {
	for p.at < len(p.text) {
		switch rest := p.text[p.at:]; {
		case rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n' && p.brackets > 0:
			p.at++
		case strings.HasPrefix(rest, "\\\n"):
			p.at += 2
		case rest[0] == '#':
			p.at += strings.IndexByte(rest, '\n')
		default:
			return
		}
	}
}

func (p *parser) peek(token string) bool {
	p.skip()
	return strings.HasPrefix(p.text[p.at:], token)
}

func (p *parser) take(token string) bool {
	found := p.peek(token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.fail(token)
	}
}

// fail keeps the first error, and ends the input so that every loop stops.
func (p *parser) fail(expected string) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: expected %s", 1+strings.Count(p.text[:p.at], "\n"), expected)
	}
	p.at = len(p.text)
}

func (p *parser) optionalName() string {
	p.skip()
	rest := p.text[p.at:]
	name := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"))]
	p.at += len(name)
	return name
}

func (p *parser) name() string {
	name := p.optionalName()
	if name == "" {
		p.fail("a name")
	}
	return name
}

// path reads a recipe's name, which can lie in a module.
func (p *parser) path() string {
	parts := []string{p.name()}
	for p.take("::") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, "::")
}
