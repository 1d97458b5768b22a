package pack

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/member"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// useSources are the sources that only servers and sites have, besides their members.
const useSources = "named thing looks flags"

// A Use is a call of a named tool, or the use of a control on a page.
type Use struct {
	// Spellings are the tool's name or the control's label, in lower case with _ between the words.
	// The one given comes first. A rule fits if it matches any.
	Spellings []string
	// Named is the word that names the server, or the page's host.
	Named string
	// Thing is what the name says is acted on, in the singular, and Looks says that its verbs only read.
	Thing string
	Looks bool

	Arguments *member.Set
	Page      web.URL
}

// HasServer reports whether a word names a server that a pack describes.
func (l *Library) HasServer(name string) bool {
	for _, pack := range l.userPacks() {
		if covers(pack.names, name) || slices.ContainsFunc(pack.Servers, func(p *program) bool { return covers(p.Names, name) }) {
			return true
		}
	}
	path, _ := lookUp(servers, name)
	return path != ""
}

// Tool judges a tool call by the server that use names, and reports whether a rule decided.
func (l *Library) Tool(c *call.Call, server string, use Use) bool {
	return l.judgeUse(servers, c, server, use)
}

// Fitting yields the servers whose tools take arguments like these.
func (l *Library) Fitting(c *call.Call, use Use) iter.Seq[string] {
	return func(yield func(string) bool) {
		in := l.invokeUse(&program{}, c, use)
		in.matched = 1
		offer := func(names, fits string) bool { return !in.Holds(fits) || yield(strings.Fields(names)[0]) }
		for _, pack := range l.userPacks() {
			for _, p := range pack.Servers {
				if !offer(p.Names, p.Fits) {
					return
				}
			}
		}
		for _, each := range listings()[servers] {
			if !offer(each.names, each.clue) {
				return
			}
		}
	}
}

// Control judges the use of a control on a page, and reports whether a rule decided.
func (l *Library) Control(c *call.Call, use Use) bool {
	return l.judgeUse(sites, c, strings.TrimPrefix(strings.TrimSuffix(use.Page.Host, "."), "www."), use)
}

func (l *Library) judgeUse(k kind, c *call.Call, name string, use Use) bool {
	p, err := l.find(k, name)
	if err != nil {
		broken(c, "uses "+name, err)
	}
	if p == nil {
		return err != nil
	}
	use.Named = cmp.Or(use.Named, name)
	in := l.invokeUse(p, c, use)
	in.callCode(p.Prepare)
	if in.choose(); in.outcome == &p.outcome {
		return false
	}
	in.conceal(p.Conceals)
	in.perform()
	return !in.outcome.Partly
}

func (l *Library) invokeUse(p *program, c *call.Call, use Use) *Invocation {
	parsed := &argv.Args{Operands: []string{use.Spellings[0]}, Dashes: -1}
	return &Invocation{
		Call: c, Parsed: parsed, library: l, program: p, reading: reading{grammar: &p.grammar}, outcome: &p.outcome, use: &use,
		vars: map[string]string{"named": use.Named, "thing": use.Thing, "looks": flag(use.Looks)},
	}
}

// fitsUse is fits for a tool or a control. The spelling that matched becomes the rule's one word.
func (in *Invocation) fitsUse(r *rule) bool {
	operands, page := in.Parsed.Operands, in.page
	at := slices.IndexFunc(in.use.Spellings, func(spelling string) bool { return match(r.Match, []string{spelling}, false) >= 0 })
	fits := at >= 0
	if fits && r.Page != "" {
		in.page, fits = in.use.Page.Match(r.Page)
	}
	if in.matched = 1; fits {
		in.Parsed.Operands = []string{in.use.Spellings[at]}
		fits = r.When == "" || in.Holds(r.When)
	}
	if !fits || r.Also {
		in.Parsed.Operands, in.page = operands, page
	}
	return fits
}

// members returns the values of a tool's argument, or of a part of a page's address.
func (in *Invocation) members(name string) []string {
	if in.program.kind == sites {
		if value := cmp.Or(in.page[name], in.use.Page.Field(name)); value != "" {
			return []string{value}
		}
		return nil
	}
	if values := in.use.Arguments.Values(name); values != nil {
		return values
	}
	if text := in.use.Arguments.Text(name); len(text) > len("{}") {
		return []string{text}
	}
	return nil
}

// excuses are options that would make a command harmless, where an SDK would ignore the argument.
const excuses = "--help --version --dry-run --dryrun --generate-cli-skeleton --endpoint-url"

// posesAsOption reports whether an argument that stands for an operand in the templates would be read as an option.
func (in *Invocation) posesAsOption(templates string) bool {
	for template := range split(templates, " \t\n") {
		if template == "--" {
			break
		}
		if template[0] == '{' && template != "{flags}" && slices.ContainsFunc(in.Expand(template), func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
			return true
		}
	}
	return false
}

// flags spells the arguments as a command line's long options, as the clouds' own clients do.
func (u *Use) flags() []string {
	var flags []string
	for _, name := range u.Arguments.Names {
		option, values := "--"+strings.Join(word.Parts(name), "-"), u.Arguments.Values(name)
		switch {
		case option == "--" || u.Arguments.IsEnvelope(name) || word.Listed(excuses, option):
		case len(values) == 0:
			flags = append(flags, option+"="+u.Arguments.Text(name))
		case values[0] == "true":
			flags = append(flags, option)
		case values[0] == "false":
			flags = append(flags, "--no"+option[1:])
		default:
			// As one value, so that none can pass for an option.
			flags = append(flags, option+"="+strings.Join(values, " "))
		}
	}
	return flags
}

// request judges "METHOD ADDRESS field=template...". A part of the address that is not given is a hole.
func (in *Invocation) request(template string) {
	parts := slices.Collect(split(template, " \t\n"))
	address := ""
	for rest := parts[1]; rest != ""; {
		before, inside, after, found := cutPlaceholder(rest)
		if address, rest = address+before, after; found {
			value := cmp.Or(joined(in.placeholder(inside)), word.Name)
			if address != "" && (strings.ContainsAny(value, "?#") || strings.Contains("/"+web.Unescape(value)+"/", "/../")) {
				in.Unreadable("is given a name that could send its request elsewhere")
			}
			address += value
		}
	}
	if strings.HasPrefix(address, "/") {
		address = in.Var("api") + address
	}
	r := web.Request{Method: in.phrase(parts[0]), URL: web.ParseURL(address), Fields: map[string]any{}}
	if in.use != nil && in.program.kind == servers {
		r.Body = in.use.Arguments.JSON()
		for _, name := range in.use.Arguments.Names {
			if values := in.use.Arguments.Values(name); len(values) > 1 {
				r.Fields[strings.Join(word.Parts(name), "_")] = word.Unknown
			} else if text := in.use.Arguments.Text(name); text != "" {
				r.Fields[strings.Join(word.Parts(name), "_")] = text
			}
		}
	}
	for _, part := range parts[2:] {
		name, value, _ := strings.Cut(part, "=")
		if text, whole := in.fill(value); whole {
			r.Fields[name] = text
		}
	}
	first := len(in.Actions)
	web.Judge(in.Call, r)
	for i := range in.Actions[first:] {
		a := &in.Actions[first+i]
		if a.Category != action.Observation {
			a.Traits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Traits, in.traits))))
		}
	}
	in.traits = nil
}
