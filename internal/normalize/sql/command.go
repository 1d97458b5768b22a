package sql

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// command reads one of the client's own commands.
func (r *reader) command(text string) {
	text = strings.TrimSpace(text)
	end := max(1, until(text, " \t"))
	if strings.HasPrefix(text, "!!") || strings.HasPrefix(text, ":!!") {
		end = strings.Index(text, "!!") + 2
	} else if strings.HasPrefix(text, `\!`) || r.Name == "mysql" && text[0] == '\\' {
		end = min(2, len(text))
	}
	verb, rest := text[:end], strings.TrimSpace(text[end:])
	switch {
	case !word.Known(verb):
		r.add(Unknown, "", "")
	case r.Name == "mysql":
		r.mysqlCommand(verb, rest)
	case verb[0] == '\\':
		r.psqlCommand(verb[1:], rest)
	case verb[0] == '.':
		r.dotCommand(verb[1:], rest)
	case Among(verb, "!! :!! !system"):
		r.add(Shell, verb, rest)
	case Among(verb, ":r !source !load"):
		r.add(Include, verb, unquote(rest))
	case Among(verb, ":out :error !spool"):
		r.output(rest)
	case Among(verb, ":connect !connect"):
		r.add(Connect, verb, "host="+rest)
	case !Among(verb, ":on :exit :quit :list :help !set !print !exit !quit !help") || strings.Contains(rest, "("):
		r.add(Unknown, "", "")
	}
}

func unquote(text string) string { return strings.Trim(text, `'"`) }

// output records where the client is told to put results: a file, or a command after a bar.
func (r *reader) output(place string) {
	if command, piped := strings.CutPrefix(unquote(place), "|"); piped {
		r.add(Shell, "pipe", command)
	} else if place != "" && !Among(place, "stdout stderr off") {
		r.add(Output, "output", unquote(place))
	}
}

func (r *reader) psqlCommand(verb, rest string) {
	if verb == "!" {
		r.add(Shell, verb, rest)
		return
	}
	for i, part := range strings.Split(rest, "`") {
		if i%2 == 1 {
			r.add(Shell, verb, part)
		}
	}
	switch strings.ToLower(verb) {
	case "i", "include", "ir", "include_relative":
		r.add(Include, verb, unquote(rest))
	case "o", "out", "g", "gx", "w", "write", "s":
		if _, after, options := strings.Cut(rest, ")"); options && rest[0] == '(' {
			rest = strings.TrimSpace(after)
		}
		r.output(rest)
	case "copy":
		var s statement
		for l := (lexer{Dialect: r.Dialect, rest: "copy " + rest}); l.rest != ""; {
			if t := l.next(); t.kind > comment {
				s = append(s, t)
			}
		}
		r.functions(s)
		r.copy(s, true)
	case "c", "connect":
		r.psqlConnect(verb, rest)
	case "password":
		r.add(Access, "set_password", rest)
	case "lo_import", "lo_unlink":
		r.add(Change, verb, "")
	case "gexec", "e", "edit", "ef", "ev", "setenv":
		if verb != "E" {
			r.add(Unknown, "", "")
		}
	case "set":
		if strings.Contains(rest, ";") { // a variable is pasted into statements as it is
			r.add(Unknown, "", "")
		}
	}
}

// psqlConnect reads "\c database user host", or "\c" and a connection string.
func (r *reader) psqlConnect(verb, rest string) {
	switch fields := strings.Fields(rest); {
	case verb == "C" || len(fields) == 0: // \C sets a title
	case strings.Contains(rest, "=") || strings.Contains(rest, "://"):
		r.add(Connect, verb, unquote(rest))
	case len(fields) > 2 && fields[2] != "-":
		r.add(Connect, verb, "host="+fields[2]+" dbname="+fields[0])
	case fields[0] != "-":
		r.add(Use, verb, unquote(fields[0]))
	}
}

func (r *reader) mysqlCommand(verb, rest string) {
	switch fields := strings.Fields(rest); {
	case verb == `\!` || verb == `\P` || Among(verb, "system pager"):
		r.add(Shell, verb, rest)
	case Among(verb, `\. source`):
		r.add(Include, verb, unquote(rest))
	case verb == `\T` || Among(verb, "tee"):
		r.output(rest)
	case Among(verb, `\r connect`) && len(fields) > 1:
		r.add(Connect, verb, "host="+fields[1]+" dbname="+fields[0])
	case Among(verb, `\u use \r connect`) && len(fields) == 1:
		r.add(Use, verb, strings.Trim(rest, "`"))
	case Among(verb, `\d delimiter \e use`):
		r.add(Unknown, "", "")
	}
}

// dotCommand reads a command of SQLite's shell, which accepts any prefix that is long enough.
func (r *reader) dotCommand(verb, rest string) {
	is := func(full string, least int) bool { return len(verb) >= least && strings.HasPrefix(full, verb) }
	var operands []string
	for field := range strings.FieldsSeq(rest) {
		if !strings.HasPrefix(field, "-") {
			operands = append(operands, unquote(field))
		}
	}
	if len(operands) == 0 {
		return
	}
	first, last := operands[0], operands[len(operands)-1]
	switch {
	case is("shell", 2) || is("system", 2):
		r.add(Shell, verb, rest)
	case strings.HasPrefix(first, "|"):
		r.output(rest[strings.IndexByte(rest, '|'):])
	case is("read", 3):
		r.add(Include, verb, unquote(rest))
	case is("output", 2) || is("once", 2) || is("backup", 3) || is("save", 3) || is("clone", 3) || is("log", 3) && first != "on":
		r.output(last)
	case is("import", 3):
		r.add(Input, verb, operands[max(0, len(operands)-2)])
		r.add(Change, "import", last)
	case is("restore", 3), is("open", 2) && strings.Contains(rest, "-new"):
		r.add(Wipe, "restore_database", "")
	case is("open", 2):
		r.add(Connect, verb, last)
	case is("load", 3) || is("archive", 2) || verb == "cd":
		r.add(Unknown, "", "")
	}
}
