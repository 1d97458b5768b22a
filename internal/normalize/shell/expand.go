package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

const (
	defaultSeparators = " \t\n"
	// maxBraces is how many words one brace expression may give.
	maxBraces = 1024
)

// An expansion turns the words of one command into text.
type expansion struct {
	*evaluator
	frame frame
	// state changes as ${x:=y} and arithmetic assign.
	state state
	// captures are the command substitutions met so far.
	captures action.Step
}

func (e *evaluator) expansion(f frame, s state) *expansion {
	return &expansion{evaluator: e, frame: f, state: s, captures: nothing}
}

// A quoting says how the parts of a word are read.
type quoting int

const (
	unquoted quoting = iota // split, with globs
	matching                // with globs
	plain                   // as in an assignment
	quoted
	document
)

// A splitter builds fields.
type splitter struct {
	fields  []string
	current strings.Builder
	open    bool
}

func (s *splitter) add(text string) {
	s.current.WriteString(text)
	s.open = true
}

func (s *splitter) end() {
	if s.open {
		s.fields = append(s.fields, s.current.String())
	}
	s.current.Reset()
	s.open = false
}

func (x *expansion) fields(words []*syntax.Word) []string {
	out := splitter{fields: make([]string, 0, len(words))}
	for _, each := range words {
		if text, simple := simpleWord(each); simple {
			out.fields = append(out.fields, x.spend(text))
			continue
		}
		for _, alternative := range braces(each) {
			x.parts(&out, alternative.Parts, unquoted)
			out.end()
		}
		if len(out.fields) > maxFields {
			panic(limit(fmt.Sprintf("one of its commands has more than %d arguments", maxFields)))
		}
	}
	return out.fields
}

func simpleWord(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	literal, ok := w.Parts[0].(*syntax.Lit)
	if !ok {
		return "", false
	}
	return literal.Value, !strings.ContainsAny(literal.Value, `\*?[{~(`)
}

// braces expands {a,b} and {1..3}. A long sequence is left in place, to be read as some name.
func braces(w *syntax.Word) []*syntax.Word {
	split := &syntax.Word{Parts: w.Parts}
	if !syntax.SplitBraces(split) {
		return []*syntax.Word{w}
	}
	var words []*syntax.Word
	for each, err := range expand.BracesSeq(nil, split) {
		if err == nil && len(words) < maxBraces {
			words = append(words, each)
			continue
		}
		if slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool {
			brace, ok := part.(*syntax.BraceExp)
			return ok && !brace.Sequence
		}) {
			panic(limit(fmt.Sprintf("its braces expand to more than %d words", maxBraces)))
		}
		return []*syntax.Word{split}
	}
	return words
}

// text expands a word with neither splitting nor globs.
func (x *expansion) text(w *syntax.Word) string { return x.joined(w, plain) }

func (x *expansion) pattern(w *syntax.Word) string { return x.joined(w, matching) }

func (x *expansion) joined(w *syntax.Word, mode quoting) string {
	if w == nil {
		return ""
	}
	var out splitter
	x.parts(&out, w.Parts, mode)
	out.end()
	return strings.Join(out.fields, " ")
}

func (x *expansion) parts(out *splitter, parts []syntax.WordPart, mode quoting) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && mode < quoted {
				var home string
				home, text = x.tilde(text, len(parts) > 1)
				out.add(home)
			}
			out.add(x.spend(x.literal(text, mode)))
		case *syntax.SglQuoted:
			out.add(x.spend(singleQuoted(part)))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				out.add("")
			}
			x.parts(out, part.Parts, quoted)
		case *syntax.ParamExp:
			x.parameter(out, part, mode)
		case *syntax.CmdSubst:
			x.value(out, strings.TrimRight(x.capture(part.Stmts), "\n"), mode)
		case *syntax.ProcSubst:
			out.add(x.descriptor(part))
		case *syntax.ExtGlob:
			x.checkQualifier("(" + part.Pattern.Value)
			x.trace.Inexact = true
			out.add(word.Star)
		case *syntax.BraceExp:
			out.add(word.Name)
		default: // arithmetic
			x.effectsOf(part)
			out.add(word.Name)
		}
	}
}

func (x *expansion) literal(text string, mode quoting) string {
	switch mode {
	case unquoted, matching:
		x.checkQualifier(text)
		// A zsh qualifier narrows a glob, so the glob alone covers what it matches.
		if glob, _, ok := strings.Cut(text, "("); ok && strings.HasSuffix(text, ")") && !strings.HasSuffix(glob, `\`) {
			if x.trace.Inexact = true; strings.Contains(text, "|") {
				glob += "*"
			}
			text = glob
		}
		return word.Glob(text)
	case plain:
		return word.Unglob(word.Glob(strings.ReplaceAll(text, ":~/", ":"+x.scalar("HOME")+"/")))
	case quoted:
		return unescape(text, "$`\\\"")
	default:
		return unescape(text, "$`\\")
	}
}

// checkQualifier catches the zsh glob qualifiers that run code, which the parser leaves as text.
func (x *expansion) checkQualifier(text string) {
	if _, qualifier, ok := strings.Cut(text, "("); ok && (strings.HasPrefix(qualifier, "+") ||
		strings.Contains(qualifier, "e:") || strings.Contains(qualifier, "e{") || strings.Contains(qualifier, "e'")) {
		x.bare(x.frame, x.state, "zsh").Unreadable("uses a glob qualifier that runs code")
	}
}

// unescape removes the backslash before each of the special characters.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func singleQuoted(part *syntax.SglQuoted) string {
	if !part.Dollar {
		return part.Value
	}
	text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
	if err != nil {
		return word.Unknown
	}
	return text
}

// tilde expands a leading ~, also after name=, and returns the result and the text that is left.
func (x *expansion) tilde(text string, more bool) (expanded, rest string) {
	prefix := ""
	if name, _, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		prefix = name + "="
	}
	user, ok := strings.CutPrefix(text[len(prefix):], "~")
	if slash := strings.IndexByte(user, '/'); slash >= 0 {
		user, rest = user[:slash], user[slash:]
	} else if more {
		ok = false
	}
	home := x.trace.Facts.Home
	switch {
	case !ok || strings.ContainsAny(user, `\*?[`):
		return "", text
	case user == "":
		home = x.scalar("HOME")
	case user == "+":
		home = x.state.dir
	case user == "-":
		home = x.scalar("OLDPWD")
	case user == filepath.Base(home):
	case user == "root":
		home = "/root"
	default:
		home = "/home/" + user
	}
	return prefix + home, rest
}

// value adds the result of an expansion, split and globbed as the quoting says.
func (x *expansion) value(out *splitter, text string, mode quoting) {
	x.spend(text)
	if mode <= matching && strings.ContainsAny(text, "*?[") {
		text = word.Glob(text)
	}
	if mode != unquoted {
		out.add(text)
		return
	}
	separators := x.scalar("IFS")
	if !word.Known(separators) {
		text = word.Derived(text)
	}
	for text != "" {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			out.add(text)
			return
		}
		if end > 0 || !strings.ContainsAny(text[:1], defaultSeparators) {
			out.add(x.spend(text[:end]))
		}
		out.end()
		text = text[end+1:]
	}
}
