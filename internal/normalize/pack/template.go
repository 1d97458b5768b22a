package pack

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A value is what a placeholder gives.
type value struct {
	text string
	// argument points at the operand or option value that text is, if it is one.
	argument *string
}

// maxProduct bounds what a template with several many-valued placeholders can give.
const maxProduct = 1 << 16

// Expand evaluates a list of templates, as an effect does.
func (in *Invocation) Expand(templates string) []string {
	var results []string
	for _, each := range in.values(templates) {
		results = append(results, each.text)
	}
	return results
}

func (in *Invocation) values(templates string) []value {
	var results []value
	for template := range split(templates, " \t\n") {
		results = append(results, in.product(template, nil)...)
	}
	return results
}

// paths is values for templates that name files, in whose own text ~ and globs are special.
func (in *Invocation) paths(templates string) []value {
	var results []value
	for template := range split(templates, " \t\n") {
		home := ""
		if strings.HasPrefix(template, "~/") {
			home, template = in.Facts.Home, template[1:]
		}
		for _, each := range in.product(template, globRunes) {
			if each.text != "" && each.text != "-" {
				each.text = home + each.text
				results = append(results, each)
			}
		}
	}
	return results
}

// product gives one result for each combination of a template's values.
func (in *Invocation) product(template string, literal func(string) string) []value {
	results := []value{{}}
	for rest := template; rest != ""; {
		before, inside, after, found := cutPlaceholder(rest)
		if found && len(inside)+2 == len(template) {
			return in.placeholder(inside)
		}
		if literal != nil {
			before = literal(before)
		}
		values := []value{{}}
		if found {
			values = in.placeholder(inside)
		}
		if len(results)*len(values) > maxProduct {
			return []value{{text: word.Unknown}}
		}
		var longer []value
		for _, result := range results {
			for _, each := range values {
				longer = append(longer, value{text: result.text + before + each.text})
			}
		}
		results, rest = longer, after
	}
	return results
}

// phrase evaluates a template as one piece of text, less the bracketed parts that lack a value.
func (in *Invocation) phrase(template string) string {
	text := ""
	for template != "" {
		before, rest, _ := strings.Cut(template, "[")
		optional, after, _ := strings.Cut(rest, "]")
		filled, _ := in.fill(before)
		text += filled
		if filled, whole := in.fill(optional); whole {
			text += filled
		}
		template = after
	}
	return strings.TrimSpace(text)
}

// fill replaces placeholders, and reports whether each had a value.
func (in *Invocation) fill(template string) (text string, whole bool) {
	whole = true
	for template != "" {
		before, inside, after, found := cutPlaceholder(template)
		text, template = text+before, after
		if found {
			values := in.placeholder(inside)
			text, whole = text+joined(values), whole && len(values) > 0
		}
	}
	return text, whole
}

func joined(values []value) string {
	parts := make([]string, len(values))
	for i, each := range values {
		parts[i] = each.text
	}
	return strings.Join(parts, " ")
}

// cutPlaceholder cuts text around its first pair of braces. Empty ones, as find uses, are plain text.
func cutPlaceholder(text string) (before, inside, after string, found bool) {
	depth, open := 0, 0
	for i := range len(text) {
		switch {
		case text[i] == '{':
			if depth++; depth == 1 {
				open = i
			}
		case text[i] == '}' && depth > 0:
			if depth--; depth == 0 && i > open+1 {
				return text[:open], text[open+1 : i], text[i+1:], true
			}
		}
	}
	return text, "", "", false
}

// placeholder returns the values of the first source that has any.
func (in *Invocation) placeholder(inside string) []value {
	for alternative := range split(inside, "|") {
		source, filters := cutFilters(alternative)
		values := in.source(source)
		for filters != "" {
			var name, parameter string
			name, parameter, filters = cutFilter(filters)
			values = in.filter(name, parameter, values)
		}
		if len(values) > 0 {
			return values
		}
	}
	return nil
}

func cutFilters(alternative string) (source, filters string) {
	if i := strings.IndexByte(alternative, ':'); i > 0 && alternative[0] != '=' {
		return alternative[:i], alternative[i+1:]
	}
	return alternative, ""
}

// cutFilter returns the first filter. A parameter takes all the remaining text.
func cutFilter(filters string) (name, parameter, rest string) {
	i := strings.IndexAny(filters, ":=")
	switch {
	case i < 0:
		return filters, "", ""
	case filters[i] == '=':
		return filters[:i], filters[i+1:], ""
	}
	return filters[:i], "", filters[i+1:]
}
