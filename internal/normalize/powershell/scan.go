package powershell

import (
	"strings"
	"unicode"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// maxDepth is far above the nesting of any script that a person would read.
const maxDepth = 100

// valueStarts are the characters with which an expression starts.
const valueStarts = `$@'"({[!+-,`

// maxMember is more than the name of a type and its method.
const maxMember = 200

// comma stands for an unquoted comma, which makes a list of a word. Text never holds it.
const comma = "\x00"

// A token is one word of a command.
type token struct {
	text string
	// quoted is set if any part was, and value if it starts as an expression does and not as a name.
	quoted, value bool
}

// A command is the words between two separators.
type command struct {
	words []token
	// invoked is set after the operators & and ., which run a value.
	invoked bool
	// piped says that it takes the last command's output, and unsure that it may not run, or may run again.
	piped, unsure bool
	// writes are the files to which its output is redirected.
	writes []redirection
	// variables are those of the environment that it reads, and assigns the variable that takes its output.
	variables []string
	assigns   string
}

type redirection struct {
	token
	appends bool
}

// A scanner finds the commands in a text, inner ones first. It knows only where words and commands
// end, and gives up wherever it could be wrong about that.
type scanner struct {
	text string
	at   int
	home string
	// cleared is the end of the last line whose # was found to hide nothing.
	cleared  int
	commands []command
	// doubt is why the commands may not be all that runs.
	doubt string
}

// plain replaces the typographic quotes, dashes and spaces that PowerShell takes for the usual ones.
func plain(r rune) rune {
	switch {
	case strings.ContainsRune("‘’‚‛", r):
		return '\''
	case strings.ContainsRune("“”„", r):
		return '"'
	case strings.ContainsRune("–—―", r):
		return '-'
	case r == '\r':
		return '\n'
	case r != '\n' && unicode.IsSpace(r) || r == '\uFEFF' || r == 0:
		return ' '
	}
	return r
}

func scan(text, home string) ([]command, string) {
	s := &scanner{text: strings.Map(plain, strings.ReplaceAll(text, "\r\n", "\n")), home: home}
	s.block(0, 0, false)
	return s.commands, s.doubt
}

func (s *scanner) giveUp(why string) {
	if s.doubt == "" {
		s.doubt = why
	}
	s.at = len(s.text)
}

func (s *scanner) more() bool { return s.at < len(s.text) }

func (s *scanner) skip(prefix string) bool {
	found := strings.HasPrefix(s.text[s.at:], prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// line returns the rest of the line.
func (s *scanner) line() string {
	line, _, _ := strings.Cut(s.text[s.at:], "\n")
	return line
}

// until returns the text before the next end, and moves past that.
func (s *scanner) until(end string) string {
	before, _, found := strings.Cut(s.text[s.at:], end)
	if s.at += len(before) + len(end); !found {
		s.giveUp("a quote or a comment does not end")
	}
	return before
}

// block reads commands up to a closing bracket, or to the end for 0. In a table each starts with a key.
func (s *scanner) block(closer byte, depth int, table bool) {
	if depth > maxDepth {
		s.giveUp("its brackets nest too deep")
	}
	current := command{unsure: depth > 0}
	next := func(following command) {
		if len(current.words)+len(current.writes) > 0 {
			s.commands = append(s.commands, current)
		} else {
			following.piped, following.unsure = following.piped || current.piped, following.unsure || current.unsure
		}
		current, current.unsure = following, following.unsure || depth > 0
	}
	for s.more() {
		first := len(current.words) == 0
		switch c := s.text[s.at]; {
		case c == closer:
			s.at++
			next(command{})
			return
		case s.skip(" "), s.skip("`\n"):
		case s.skip("<#"):
			s.until("#>")
		case c == '#':
			s.at += len(s.line())
		case s.skip("&&"), s.skip("||"):
			next(command{unsure: true})
		case s.skip("|"):
			next(command{piped: true})
		case first && (c == '&' || c == '.' && strings.ContainsAny(s.text[s.at+1:min(s.at+2, len(s.text))], ` '"$({`)):
			s.at++
			current.invoked = true
		case s.skip(";"), s.skip("\n"), s.skip("&"):
			next(command{})
		case c == ')' || c == '}':
			s.giveUp("its brackets do not match")
		case s.redirect(&current, depth):
		case !first && (table && current.assigns == "" || current.isValue()) && (s.skip("=") || s.skip("in ")):
			assigns := "variable"
			if len(current.variables) > 0 {
				assigns = "env:" + current.variables[0]
			}
			current.words = nil
			next(command{assigns: assigns})
		// An expression has no bare words, so this one starts a statement, as it may after a block.
		case current.isValue() && strings.IndexByte(valueStarts+"*/%=", c) < 0 && !isNumber(s.text[s.at:]):
			next(command{unsure: true})
		default:
			if s.add(&current, depth, table && current.assigns == "") {
				next(command{})
			}
		}
	}
	if next(command{}); closer != 0 {
		s.giveUp("its brackets do not match")
	}
}

func (c *command) isValue() bool { return !c.invoked && len(c.words) > 0 && c.words[0].value }

const (
	// leadingKeywords may have a command straight after them.
	leadingKeywords = "return throw exit"
	// blockKeywords are followed by brackets, after which another statement may start on the same line.
	blockKeywords = "if elseif else foreach for while do until switch default try catch finally trap function filter param " +
		"begin process end clean dynamicparam class enum data workflow"
)

func (c *command) isKeyword() bool {
	name := c.words[0]
	return !c.invoked && !c.piped && !name.quoted && len(name.text) < maxMember && word.Listed(blockKeywords, strings.ToLower(name.text))
}

// add reads a word into a command, and reports whether that has ended it.
func (s *scanner) add(c *command, depth int, key bool) (ended bool) {
	first := len(c.words) == 0
	if bracket := strings.IndexByte("({", s.text[s.at]) >= 0; bracket && !first && c.isKeyword() {
		s.group(depth)
		c.words = nil
		return true
	}
	t := s.word(c, depth, key || c.isValue())
	switch {
	case t.text == "--%":
		s.giveUp("it passes text on unparsed")
	case first && !t.quoted && (word.Listed(leadingKeywords, strings.ToLower(t.text)) || strings.HasPrefix(t.text, ":")):
	default:
		c.words = append(c.words, t)
	}
	return false
}

// redirect reads a redirection, if one is next.
func (s *scanner) redirect(c *command, depth int) bool {
	rest := s.text[s.at:]
	if len(rest) > 1 && rest[1] == '>' && strings.IndexByte("123456*", rest[0]) >= 0 {
		s.at++
	}
	switch {
	case s.skip(">&1"), s.skip(">&2"):
	case s.skip(">"):
		appends := s.skip(">")
		for s.skip(" ") {
			continue
		}
		c.writes = append(c.writes, redirection{s.word(c, depth, false), appends})
	case s.skip("<"):
		s.giveUp("it redirects its input")
	default:
		return false
	}
	return true
}

// word reads one word. In an expression, an equals sign ends it.
func (s *scanner) word(c *command, depth int, expression bool) (t token) {
	var text strings.Builder
	start := s.at
	t.value = s.more() && strings.IndexByte(valueStarts, s.text[s.at]) >= 0 || isNumber(s.text[s.at:])
	expression = expression || t.value && len(c.words) == 0 && !c.invoked
	for s.more() {
		switch char := s.text[s.at]; {
		case (char == ' ' || char == ',') && strings.HasPrefix(strings.TrimLeft(s.text[s.at:], " "), ","):
			text.WriteString(comma)
			s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], " ,"))
			// The list goes on past a line break or a comment, and what follows is read as a command.
			if s.more() && strings.IndexByte("\n#<`", s.text[s.at]) >= 0 {
				t.text = text.String() + word.Unknown
				return t
			}
		case strings.IndexByte(" \n;|&)}<>", char) >= 0, char == '=' && expression && s.at > start, s.text[s.at:min(s.at+2, len(s.text))] == "`\n":
			t.text = text.String()
			return t
		case char == '(' || char == '{':
			// A name and a bracket are a command and its argument, unless the name is a member's.
			if member := s.text[max(start, s.at-maxMember):s.at]; s.at > start && (char == '{' || !t.value) {
				t.text = text.String()
				return t
			} else if char == '(' && (len(member) == maxMember || strings.ContainsAny(member, ".:")) && !harmlessMethod(member) {
				s.doubt = "it calls a method of .NET"
			}
			s.group(depth)
			text.WriteString(word.Unknown)
		case char == '\'' || char == '"' || char == '@':
			t.quoted = true
			s.quote(&text, c, depth)
		case char == '#' && s.at >= s.cleared:
			// In an expression it starts a comment, where a quote would not hide the lines after it.
			if s.cleared = s.at + len(s.line()); strings.ContainsAny(s.line(), "'\"`") {
				s.giveUp("a # may or may not start a comment")
			}
		default:
			s.expanding(&text, c, depth)
		}
	}
	t.text = text.String()
	return t
}

func isNumber(text string) bool {
	rest := strings.TrimLeft(text, "0123456789.")
	return text != "" && text[0] != '.' && len(rest) < len(text) && (rest == "" || !unicode.IsLetter(rune(rest[0])))
}

func (s *scanner) group(depth int) {
	if s.skip("(") {
		s.block(')', depth+1, false)
	} else if s.skip("{") {
		s.block('}', depth+1, false)
	}
}

// quote reads a string, or whatever else starts with @.
func (s *scanner) quote(text *strings.Builder, c *command, depth int) {
	end := `"`
	switch rest := s.text[s.at:]; {
	case s.skip("@{"):
		s.block('}', depth+1, true)
		text.WriteString(word.Unknown)
		return
	case s.skip("@'\n"):
		s.at--
		text.WriteString(s.until("\n'@"))
		return
	case s.skip("@\"\n"):
		s.at, end = s.at-1, "\n\"@"
	case strings.HasPrefix(rest, "@'"), strings.HasPrefix(rest, `@"`):
		s.giveUp("a here-string does not start a line")
		return
	case s.skip("@"):
		// At the start of a word it spreads a variable or makes a list.
		if s.at == 1 || strings.IndexByte(" \n(=", s.text[s.at-2]) >= 0 {
			text.WriteString(word.Unknown)
		} else {
			text.WriteByte('@')
		}
		return
	case s.skip("'"):
		text.WriteString(s.until("'"))
		return
	default:
		s.at++
	}
	for !s.skip(end) {
		if !s.more() {
			s.giveUp("a quote or a comment does not end")
			return
		}
		s.expanding(text, c, depth)
	}
}

// expanding reads one character, escape, variable or subexpression.
func (s *scanner) expanding(text *strings.Builder, c *command, depth int) {
	switch {
	case s.skip("$("):
		s.block(')', depth+1, false)
		text.WriteString(word.Unknown)
	case s.skip("${"):
		name := s.until("}")
		if strings.ContainsAny(name, "/\\.`") {
			s.giveUp("it uses a file as a variable")
		}
		text.WriteString(s.variable(name, c))
	case s.skip("$"):
		rest := s.text[s.at:]
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || r == ':' || unicode.IsLetter(r) || unicode.IsDigit(r) }))]
		s.at += len(name)
		text.WriteString(s.variable(name, c))
	case s.skip("`u{"):
		s.until("}")
		text.WriteString(word.Unknown)
	default:
		if s.skip("`"); s.more() {
			text.WriteByte(s.text[s.at])
			s.at++
		}
	}
}

func (s *scanner) variable(name string, c *command) string {
	lower := strings.ToLower(name)
	if strings.HasPrefix(lower, "env:") {
		c.variables = append(c.variables, name[len("env:"):])
	}
	switch lower {
	case "home", "env:home", "env:userprofile":
		return s.home
	case "null":
		return "/dev/null"
	case "true", "false":
		return lower
	case "pwd":
		return "."
	}
	if strings.HasPrefix(lower, "alias:") || strings.HasPrefix(lower, "function:") || lower == "psdefaultparametervalues" {
		s.doubt = "it changes what a command means"
	}
	return word.Unknown
}

const (
	harmlessMembers = `tostring tolower toupper tolowerinvariant toupperinvariant trim trimstart trimend split substring contains containskey
		startswith endswith indexof lastindexof padleft padright replace equals gettype getenumerator adddays addhours addminutes add
		name fullname length count path line id basename extension`
	harmlessTypes = "math string datetime timespan guid int double regex io.path"
)

// harmlessMethod reports whether the text before a bracket names a method that only computes.
func harmlessMethod(text string) bool {
	text = strings.ToLower(text)
	member := text[strings.LastIndexAny(text, ".:")+1:]
	if owner, static := strings.CutSuffix(text, "::"+member); static {
		owner = strings.TrimPrefix(strings.TrimSuffix(owner[strings.LastIndexByte(owner, '[')+1:], "]"), "system.")
		return word.Listed(harmlessTypes, owner)
	}
	return word.Listed(harmlessMembers, member)
}
