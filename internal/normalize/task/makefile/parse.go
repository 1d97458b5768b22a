// Package makefile works out which commands GNU Make could run for a goal, without running any.
//
// It ignores timestamps and counts every branch of a conditional, so a variable can have several
// values, and a recipe several readings.
package makefile

import "strings"

// A File is a parsed makefile. It does not depend on where or how make is run.
type File []line

// A line is one logical line. Whether it is a recipe depends on the lines before it, so it has both readings.
type line struct {
	raw string
	// keyword is the directive that starts the line, if any, and text is the rest, without its comment.
	keyword, text string
	assignment    *assignment
}

type assignment struct {
	name, operator, value string
	override, export      bool
}

// Parse splits a makefile into lines. It never fails: lines that mean nothing are reported when read.
func Parse(text string) File {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	var file File
	for text != "" {
		var raw string
		raw, text = cutLine(text)
		parsed := classify(raw)
		if parsed.keyword == "define" && raw[0] != '\t' {
			parsed.assignment.value, text = cutDefinition(text)
		}
		if strings.TrimSpace(raw) != "" {
			file = append(file, parsed)
		}
	}
	return file
}

// cutLine cuts at the first newline that no backslash escapes.
func cutLine(text string) (first, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '\n':
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func cutDefinition(text string) (body, rest string) {
	var lines []string
	for depth := 1; text != ""; {
		var raw string
		raw, text = cutLine(text)
		switch first, _ := cutWord(raw); {
		case strings.HasPrefix(raw, "\t"):
		case first == "define":
			depth++
		case first == "endef" || strings.HasPrefix(first, "endef#"):
			depth--
		}
		if depth == 0 {
			break
		}
		lines = append(lines, raw)
	}
	return strings.Join(lines, "\n"), text
}

func classify(raw string) line {
	text := strings.TrimLeft(withoutComment(joined(raw)), " \t")
	if found, defines := parseAssignment(text); defines {
		return line{raw: raw, keyword: "define", assignment: found}
	} else if found != nil {
		return line{raw: raw, assignment: found}
	}
	keyword, rest := cutDirective(text)
	return line{raw: raw, keyword: keyword, text: rest}
}

func cutDirective(text string) (keyword, rest string) {
	switch first, rest := cutWord(text); first {
	case "ifeq", "ifneq", "ifdef", "ifndef", "else", "endif", "include", "-include", "sinclude",
		"export", "unexport", "undefine", "vpath", "load", "-load":
		return first, strings.TrimSpace(rest)
	}
	return "", strings.TrimSpace(text)
}

// parseAssignment returns nil if the text assigns nothing. It also reports whether a define block opens.
func parseAssignment(text string) (found *assignment, defines bool) {
	var a assignment
	for {
		first, rest := cutWord(text)
		named := rest != "" && !strings.ContainsAny(rest[:1], "=:+?!")
		if !named || first != "override" && first != "export" && first != "private" && first != "define" {
			break
		}
		a.override, a.export, defines = a.override || first == "override", a.export || first == "export", defines || first == "define"
		text = rest
	}
	at := indexOutside(text, "=:")
	if at < 0 {
		if !defines {
			return nil, false
		}
		text, at = text+"=", len(text)
	}
	equals := len(text) - len(strings.TrimLeft(text[at:], ":"))
	if !strings.HasPrefix(text[equals:], "=") {
		return nil, false
	}
	if at == equals && at > 0 && strings.ContainsAny(text[at-1:at], "+?!") {
		at--
	}
	a.name, a.operator, a.value = strings.TrimSpace(text[:at]), text[at:equals+1], strings.TrimLeft(text[equals+1:], " \t")
	if a.name == "" || indexOutside(a.name, " \t") >= 0 {
		return nil, false
	}
	return &a, defines
}

// joined replaces each escaped newline, and the space around it, with one space.
func joined(raw string) string {
	if !strings.Contains(raw, "\\\n") {
		return raw
	}
	parts := strings.Split(raw, "\\\n")
	for i := range parts {
		parts[i] = strings.Trim(parts[i], " \t")
	}
	return strings.Join(parts, " ")
}

func withoutComment(text string) string {
	var kept strings.Builder
	for {
		at := indexOutside(text, "#")
		switch {
		case at < 0:
			return kept.String() + text
		case at == 0 || text[at-1] != '\\':
			return kept.String() + text[:at]
		}
		kept.WriteString(text[:at-1] + "#")
		text = text[at+1:]
	}
}

func cutWord(text string) (first, rest string) {
	text = strings.TrimLeft(text, " \t\n")
	if at := strings.IndexAny(text, " \t\n"); at >= 0 {
		return text[:at], strings.TrimLeft(text[at:], " \t\n")
	}
	return text, ""
}

// indexOutside finds the first of the characters that is in no variable reference.
func indexOutside(text, characters string) int {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '$' && i+1 < len(text):
			i += referenceLength(text[i:]) - 1
		case strings.IndexByte(characters, text[i]) >= 0:
			return i
		}
	}
	return -1
}

// referenceLength measures the reference that starts with a dollar and at least one more byte.
func referenceLength(text string) int {
	opener, closer := text[1], byte(')')
	if opener == '{' {
		closer = '}'
	} else if opener != '(' {
		return 2
	}
	for i, depth := 2, 1; i < len(text); i++ {
		switch text[i] {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// splitArguments splits at the commas outside brackets, into at most limit parts, or any number if it is 0.
func splitArguments(text string, limit int) []string {
	var parts []string
	start, depth := 0, 0
	for i := 0; i < len(text) && len(parts) != limit-1; i++ {
		switch text[i] {
		case '$':
			if strings.HasPrefix(text[i:], "${") {
				i += referenceLength(text[i:]) - 1
			}
		case '(':
			depth++
		case ')':
			depth--
		case ',':
			if depth <= 0 {
				parts, start = append(parts, text[start:i]), i+1
			}
		}
	}
	return append(parts, text[start:])
}
