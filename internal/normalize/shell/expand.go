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

// maxBraces is how many words one brace expression may give.
const maxBraces = 1024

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
			words = append(words, rejoined(each))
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

// rejoined lengthens the names that braces have added to: in Bash, $x{a,b} is $xa $xb.
func rejoined(w *syntax.Word) *syntax.Word {
	parts := make([]syntax.WordPart, 0, len(w.Parts))
	for _, part := range w.Parts {
		if literal, ok := part.(*syntax.Lit); ok && len(parts) > 0 {
			p, ok := parts[len(parts)-1].(*syntax.ParamExp)
			if ok && p.Short && p.Param != nil && p.Index == nil && syntax.ValidName(p.Param.Value) {
				rest := strings.TrimLeftFunc(literal.Value, func(r rune) bool { return syntax.ValidName("_" + string(r)) })
				longer := *p
				longer.Param = &syntax.Lit{Value: p.Param.Value + strings.TrimSuffix(literal.Value, rest)}
				if parts[len(parts)-1], part = &longer, (&syntax.Lit{Value: rest}); rest == "" {
					continue
				}
			}
		}
		parts = append(parts, part)
	}
	return &syntax.Word{Parts: parts}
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
	// class is set within a glob's brackets.
	class, closing := false, lastClosing(parts, mode)
	for i, part := range parts {
		if _, literal := part.(*syntax.Lit); class && !literal {
			out.add(x.members(part, mode))
			continue
		}
		switch part := part.(type) {
		case *syntax.Lit:
			home, text := "", part.Value
			if i == 0 && mode < quoted {
				home, text = x.tilde(text, len(parts) > 1)
			}
			if mode <= matching && (class || strings.Contains(text, "[")) {
				text, class = x.bracketed(text, class, i < closing)
			} else {
				text = x.literal(text, mode)
			}
			if home != "" || text != "" || mode != unquoted { // braces can leave an empty word, which is dropped
				out.add(x.spend(home + text))
			}
		case *syntax.SglQuoted:
			if mode >= quoted && !part.Dollar {
				out.add("'" + x.unprotected(part.Value) + "'")
			} else {
				out.add(x.spend(singleQuoted(part)))
			}
		case *syntax.DblQuoted:
			x.doubleQuoted(out, part.Parts, mode)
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

func (x *expansion) doubleQuoted(out *splitter, parts []syntax.WordPart, mode quoting) {
	if len(parts) == 0 {
		out.add("")
	}
	fields, open, length := len(out.fields), out.open, out.current.Len()
	x.parts(out, parts, quoted)
	if len(parts) < 2 || mode != unquoted {
		return
	}
	for _, part := range parts {
		p, ok := part.(*syntax.ParamExp)
		if !ok || p.Exp != nil || p.Length || !namesAll(p, "@") {
			continue
		}
		switch values := x.lookup(p.Param.Value); {
		case len(values) == 0 && len(out.fields) == fields && out.current.Len() == length:
			out.open = open // "$x$@" gives no word if both are empty
		case slices.ContainsFunc(values, word.IsGlob): // the text beside it joins only one of the matches
			out.end()
			out.add(word.Unknown)
		}
	}
}

// unprotected expands what is between the single quotes of "${x:-'text'}", where they are only characters.
func (x *expansion) unprotected(text string) string {
	if !strings.ContainsAny(text, "$`") {
		return x.spend(x.literal(text, quoted))
	}
	outer := x.frame
	defer func() { x.frame = outer }()
	x.frame = outer.deeper()
	inner, err := syntax.NewParser().Document(strings.NewReader(text))
	if err != nil {
		x.bare(x.frame, x.state, "sh").Unreadable("has a default value that does not parse")
		return word.Unknown
	}
	return x.joined(inner, quoted)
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
