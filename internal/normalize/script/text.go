package script

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// textRole evaluates the functions that make one string from others.
func (e *evaluator) textRole(role string, in *invocation) *value {
	first := in.first()
	switch role {
	case "same":
		if len(in.args) == 0 && in.owner != nil && in.owner.name != "" {
			return in.owner
		}
		return first
	case "string":
		if len(in.args) == 0 && in.owner != nil {
			first = in.owner
		}
		return &value{text: first.text, place: first.place}
	case "name":
		return textValue(word.Name)
	case "quote":
		return e.text("'" + strings.ReplaceAll(first.text, "'", `'\''`) + "'")
	case "replace":
		old, replacement := in.text(1), in.text(2)
		if old == "" || !word.Literal(first.text+old) || !e.spend(strings.Count(first.text, old)*len(replacement)/bytesPerFuel) {
			return derived(in.args...)
		}
		return textValue(strings.ReplaceAll(first.text, old, replacement))
	case "format":
		return e.braceFormat(in)
	case "percent_format":
		return e.percentFormat(first.text, listOf(in.args[min(1, len(in.args)):]...))
	case "json":
		return e.text(first.encode())
	case "base64", "hex":
		return decode(first, role)
	case "buffer":
		return decode(first, in.text(1))
	case "character":
		var text strings.Builder
		for _, arg := range in.args {
			n, ok := arg.integer()
			if !ok {
				return derived(in.args...)
			}
			text.WriteRune(rune(n))
		}
		return textValue(text.String())
	}
	return nil
}

func decode(v *value, encoding string) *value {
	var plain []byte
	var err error
	switch text := strings.Join(strings.Fields(v.text), ""); encoding {
	case "base64", "base64url":
		plain, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
	case "hex":
		plain, err = hex.DecodeString(text)
	default:
		return v
	}
	if err != nil {
		return derived(v)
	}
	return textValue(string(plain))
}

// percentFormat fills in a format of printf's kind.
func (e *evaluator) percentFormat(format string, args *value) *value {
	if !args.list {
		args = &value{text: args.text, items: []*value{args}, fields: args.fields}
	}
	var out strings.Builder
	for n := 0; ; {
		before, rest, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return e.text(out.String())
		}
		field := args.item(n)
		if named, ok := strings.CutPrefix(rest, "("); ok {
			var key string
			key, rest, _ = strings.Cut(named, ")")
			field = e.member(args, key)
		}
		rest = strings.TrimLeft(rest, "+-# .0123456789")
		if strings.HasPrefix(rest, "%") {
			field = textValue("%")
		} else {
			n++
		}
		e.fill(&out, field)
		format = rest[min(1, len(rest)):]
	}
}

// braceFormat evaluates Python's str.format.
func (e *evaluator) braceFormat(in *invocation) *value {
	format := in.first().text
	if format == in.first().hole() {
		return derived(in.args...)
	}
	var out strings.Builder
	for n := 0; ; {
		before, rest, found := strings.Cut(format, "{")
		out.WriteString(strings.ReplaceAll(before, "}}", "}"))
		if !found {
			return e.text(out.String())
		}
		if strings.HasPrefix(rest, "{") {
			out.WriteByte('{')
			format = rest[1:]
			continue
		}
		var key string
		key, format, _ = strings.Cut(rest, "}")
		key = key[:strings.IndexAny(key+":", ":!")]
		field := in.options[key]
		if key == "" {
			n++
			field = in.arg(n)
		} else if position, err := strconv.Atoi(key); err == nil {
			field = in.arg(position + 1)
		}
		if field == nil {
			field = derived(in.args...)
		}
		e.fill(&out, field)
	}
}

func (e *evaluator) fill(out *strings.Builder, field *value) {
	if e.spend(len(field.text) / bytesPerFuel) {
		out.WriteString(field.text)
	} else {
		out.WriteString(field.hole())
	}
}

// listRole evaluates the functions that make, take apart and go over lists.
func (e *evaluator) listRole(role string, in *invocation) *value {
	first, rest := in.first(), in.args[min(1, len(in.args)):]
	switch role {
	case "list":
		return listOf(in.args...)
	case "words":
		return e.extend(listOf(), first)
	case "split", "lines":
		return e.split(first, in.text(1), role == "lines")
	case "join_items":
		if len(rest) > 0 && e.syntax.language == Python {
			return e.joinItems(rest[0], first.text)
		}
		return e.joinItems(first, in.text(1))
	case "join_list":
		return e.joinItems(flatten(rest...), first.text)
	case "join_words":
		return e.joinItems(first, " ")
	case "push", "extend", "concat":
		return e.grow(role, in)
	case "slice":
		if len(rest) == 1 {
			return slice(first, rest[0])
		}
		return derived(first)
	case "get":
		if len(rest) == 0 || !first.isOptions() {
			return derived(in.args...)
		}
		return e.lookUp(first, rest[0])
	case "each", "filter", "then":
		return e.visit(role, in)
	case "map":
		if in.callback != nil {
			return listOf(in.callback.invoke(listOf(e.each(first))))
		}
		if e.syntax.language == PHP && word.Literal(first.text) {
			first = e.global(first.text)
		}
		return listOf(e.call(first, listOf(e.each(listOf(rest...).item(0)))))
	}
	return nil
}

func (e *evaluator) split(v *value, separator string, lines bool) *value {
	switch {
	case v.text == v.hole() || !word.Literal(separator):
		return derived(v)
	case lines:
		separator = "\n"
	case separator == "":
		return e.extend(listOf(), v)
	}
	if !e.spend(strings.Count(v.text, separator)) {
		return derived(v)
	}
	return wordList(strings.Split(v.text, separator))
}

func (e *evaluator) joinItems(list *value, separator string) *value {
	if !list.list || !e.spend(len(list.items)*(1+len(separator)/bytesPerFuel)) {
		return derived(list)
	}
	var out strings.Builder
	for i, item := range list.items {
		if i > 0 {
			out.WriteString(separator)
		}
		e.fill(&out, item)
	}
	return textValue(out.String())
}

// grow adds to a list, or notes what went into a value that is not known to be one.
func (e *evaluator) grow(role string, in *invocation) *value {
	list, more := in.first(), in.args[min(1, len(in.args)):]
	switch {
	case in.name[0] != '.':
		in.owner.absorb(derived(in.args...))
		return in.owner
	case !list.list && role == "concat":
		return e.joinItems(listOf(in.args...), "")
	case !list.list:
		if list.text == list.hole() {
			list.absorb(derived(more...))
		}
		return list
	case role == "push":
		return e.extend(list, listOf(more...))
	case role == "concat":
		list = e.extend(listOf(), list)
	}
	return e.extend(list, flatten(more...))
}

// visit gives a callback each item of a list, or the result of a promise.
func (e *evaluator) visit(role string, in *invocation) *value {
	subject, f := in.first(), in.callback
	if role != "then" {
		subject = e.each(subject)
	}
	if f == nil {
		if named := in.arg(1); named != nil {
			return e.call(named, listOf(subject))
		}
		return in.first()
	}
	result := f.invoke(listOf(subject))
	switch {
	case role == "then":
		return result
	case role == "each":
		return listOf(result)
	case strings.HasSuffix(subject.text, word.Star):
		pattern := f.evaluator.between(f.body[0], f.body[1], func() *value {
			return textValue(f.evaluator.namePattern(f.body[0]+1, f.body[1]))
		})
		return listOf(textValue(strings.TrimSuffix(subject.text, word.Star) + pattern.text))
	default:
		return in.first()
	}
}
