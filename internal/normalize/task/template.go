package task

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// maxArms is how many arms of an undecided if and its else-ifs are read.
const maxArms = 8

// render fills in a template in Go's syntax or Tera's, once for each arm of the conditions that it
// cannot decide. Evaluate returns the value of an expression, which is a word.
func render(text string, evaluate func(expression string) string) []string {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") {
		return []string{text}
	}
	var readings []string
	for arm, more := 0, true; more && arm < maxArms; arm++ {
		r := renderer{evaluate: evaluate, arm: arm}
		if reading := r.render(text); !slices.Contains(readings, reading) {
			readings = append(readings, reading)
		}
		more = r.more
	}
	return readings
}

// A renderer makes the reading in which, of the undecided arms of each condition, one is chosen.
type renderer struct {
	evaluate func(string) string
	arm      int
	// more is set once the chosen arm was used, so that a later one could be.
	more   bool
	blocks []block
}

type block struct {
	// on says whether text is kept, and settled whether no later arm can be.
	on, settled bool
	undecided   int
}

func (r *renderer) on() bool { return len(r.blocks) == 0 || r.blocks[len(r.blocks)-1].on }

func (r *renderer) render(text string) string {
	var out strings.Builder
	for text != "" {
		before, tag, after := cutTag(text)
		if text = after; r.on() {
			out.WriteString(before)
		}
		if tag != "" && !r.control(tag) && r.on() {
			out.WriteString(r.evaluate(tag))
		}
		if out.Len() > workspace.MaxFile/16+len(before) && tag != "" {
			return word.Unknown
		}
	}
	return out.String()
}

// cutTag cuts text around its first {{ tag }} or {% tag %}.
func cutTag(text string) (before, tag, after string) {
	for i := 0; i+1 < len(text); i++ {
		if text[i] != '{' || text[i+1] != '{' && text[i+1] != '%' {
			continue
		}
		closer := "}}"
		if text[i+1] == '%' {
			closer = "%}"
		}
		tag, after, ok := strings.Cut(text[i+2:], closer)
		if !ok {
			break
		}
		if before = text[:i]; strings.HasPrefix(tag, "-") {
			before = strings.TrimRight(before, " \t\n")
		}
		if strings.HasSuffix(tag, "-") {
			after = strings.TrimLeft(after, " \t\n")
		}
		return before, strings.Trim(tag, "- \t\n"), after
	}
	return text, "", ""
}

// control handles a tag that steers the template, and reports whether it is one.
func (r *renderer) control(tag string) bool {
	keyword, condition, _ := strings.Cut(strings.Replace(tag, "else if ", "elif ", 1), " ")
	switch keyword {
	case "if", "with", "range", "for", "raw":
		r.blocks = append(r.blocks, block{settled: !r.on()})
	case "elif", "else":
	case "end", "endif", "endfor", "endraw":
		r.blocks = r.blocks[:max(0, len(r.blocks)-1)]
		return true
	default:
		return strings.HasPrefix(tag, "/*") || keyword == "set" || strings.HasPrefix(condition, ":=")
	}
	if len(r.blocks) == 0 {
		return true
	}
	current := &r.blocks[len(r.blocks)-1]
	current.on = !current.settled
	if current.on && (keyword == "if" || keyword == "elif" || keyword == "with") {
		value := r.evaluate(condition)
		if current.on = truthy(value); !word.Known(value) {
			current.on = current.undecided == r.arm
			current.undecided++
			r.more = r.more || current.on
		}
	}
	current.settled = current.settled || current.on
	return true
}

func truthy(value string) bool { return value != "" && value != "false" }
