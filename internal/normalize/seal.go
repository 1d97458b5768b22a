package normalize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/keys"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/secret"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// The bounds on what an act spells out. What lies past one is kept as a digest, so it still separates acts.
const (
	maxSteps  = 200
	maxList   = 64
	maxString = 600
)

// A sealer makes text fit for a receipt: bounded, valid UTF-8 and free of secrets, with no two
// inputs giving one output. What it puts in stands between ‹ and ›, and it doubles any other ‹.
type sealer struct {
	trace *call.Trace
	// concealed is sorted with the longest first, so that a value that holds another goes whole.
	concealed []string
	steps     int
}

func seal(trace *call.Trace, event action.Event, flow action.Step) action.Act {
	concealFlags(trace, flow)
	for digits := range secret.FindHex(event.Command + " " + event.URL) {
		if len(trace.Concealed) < maxList {
			trace.Conceal(digits)
		}
	}
	s := sealer{trace: trace, concealed: trace.Concealed}
	slices.SortStableFunc(s.concealed, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	act := action.Act{Schema: action.Schema, Runtime: event.Runtime, Coverage: trace.Coverage, Flow: s.step(flow)}
	trace.Command = func(held bool) string {
		shown := asGiven(flow)
		if held {
			shown.Args = withShownArguments(shown.Args, &event, &act)
		}
		return (&sealer{trace: trace, concealed: s.concealed}).step(shown).String()
	}
	if trace.Inexact {
		act.Source = trace.Digest(event.Cwd + "\x00" + event.Command)
	}
	act.Actions = s.actions(trace.Actions)
	if len(trace.Inputs) > maxList {
		trace.Inputs = append(trace.Inputs[:maxList:maxList], action.Input{Name: "more", Value: s.digest(trace.Inputs[maxList:])})
	}
	for _, input := range trace.Inputs {
		act.Inputs = append(act.Inputs, action.Input{Name: s.exact(input.Name), Value: s.exact(input.Value)})
	}
	trace.Marks = s.marks(trace.Marks)
	for i, gap := range trace.Gaps {
		trace.Gaps[i] = s.plain(gap)
	}
	return act
}

// asGiven returns the flow with each call in the words that it was given, which people recognise.
func asGiven(step action.Step) action.Step {
	if step.Given != nil {
		step.Args = slices.Clone(step.Given)
	}
	for i := range step.Given {
		step.Args[i] = word.Unglob(step.Args[i])
	}
	children := step.Steps
	step.Steps = nil
	for _, child := range children {
		// A wrapper's words already end in its child's.
		if n := len(step.Given) - len(child.Given); child.Given != nil && n > 0 && slices.Equal(step.Given[n:], child.Given) {
			step.Steps = append(step.Steps, asGiven(child).Steps...)
		} else {
			step.Steps = append(step.Steps, asGiven(child))
		}
	}
	return step
}

// concealFlags conceals the argument after each option that is named like a secret.
func concealFlags(trace *call.Trace, step action.Step) {
	args := step.Args
	if step.Given != nil {
		args = step.Given
	}
	// What a grammar has read as an operand is no option's value, as with dropdb --password NAME.
	var operands []string
	if at := slices.Index(step.Args, "--"); at >= 0 && !slices.Contains(args, "--") {
		operands = step.Args[at:]
	}
	for i := 1; i < len(args) && len(trace.Concealed) < maxList; i++ {
		option, value := args[i-1], args[i]
		if !strings.HasPrefix(option, "-") || strings.Contains(option, "=") || strings.HasPrefix(value, "-") || !word.Known(value) || !secret.IsName(option) {
			continue
		}
		if at := slices.Index(operands, value); at <= 0 || operands[at-1] == option {
			trace.Conceal(value)
		}
	}
	for _, child := range step.Steps {
		concealFlags(trace, child)
	}
}

// marks keeps a token in a file's name out of the session's history. Either way the session
// is left owning less, so at worst it is asked about its own file.
func (s *sealer) marks(all []workspace.Mark) []workspace.Mark {
	var clean []workspace.Mark
	for _, mark := range all {
		for mark.Kind == workspace.Kept && mark.Path != "/" && s.plain(mark.Path) != mark.Path && filepath.IsAbs(mark.Path) {
			mark.Path = filepath.Dir(mark.Path)
		}
		if s.plain(mark.Path) == mark.Path {
			clean = append(clean, mark)
		}
	}
	return clean
}

func (s *sealer) digest(value any) string { return s.trace.Digest(fmt.Sprintf("%q", value)) }

func (s *sealer) actions(all []action.Action) []action.Action {
	sealed := make([]action.Action, 0, min(len(all), maxList))
	// Past the bound, one action of each kind is kept, so that policy still sees them all.
	kinds := map[string]bool{}
	var rest []action.Action
	for i, a := range all {
		if i >= maxList {
			kind := fmt.Sprint(a.Category, a.Traits)
			if kinds[kind] {
				a.Summary = ""
				rest = append(rest, a)
				continue
			}
			kinds[kind] = true
		}
		a.Executable, a.Operation, a.System = s.exact(a.Executable), s.exact(a.Operation), s.exact(a.System)
		a.Subject, a.Target, a.Params, a.Summary = s.exact(a.Subject), s.exact(a.Target), s.list(a.Params), s.plain(a.Summary)
		sealed = append(sealed, a)
	}
	if len(rest) > 0 {
		s.trace.Bind(fmt.Sprintf("%d more actions", len(rest)), s.digest(rest))
	}
	return sealed
}

func (s *sealer) step(step action.Step) action.Step {
	s.steps++
	sealed := action.Step{Op: step.Op, Args: s.list(step.Args), Dir: s.exact(step.Dir), Env: s.list(step.Env), Redirects: s.list(step.Redirects)}
	for i, child := range step.Steps {
		if s.steps >= maxSteps {
			var rest strings.Builder
			spell(&rest, step.Steps[i:])
			sealed.Steps = append(sealed.Steps, action.Step{Op: action.OpCall, Args: []string{"‹more " + s.trace.Digest(rest.String()) + "›"}})
			break
		}
		sealed.Steps = append(sealed.Steps, s.step(child))
	}
	return sealed
}

// spell writes steps out in full, in a form that no other steps share.
func spell(out *strings.Builder, steps []action.Step) {
	for _, step := range steps {
		fmt.Fprintf(out, "(%s %q %q %q %q", step.Op, step.Args, step.Dir, step.Env, step.Redirects)
		spell(out, step.Steps)
		out.WriteByte(')')
	}
}

func (s *sealer) list(texts []string) []string {
	if len(texts) == 0 {
		return nil
	}
	sealed := make([]string, 0, min(len(texts), maxList)+1)
	for _, text := range texts[:min(len(texts), maxList)] {
		sealed = append(sealed, s.exact(text))
	}
	if len(texts) > maxList {
		sealed = append(sealed, "‹more "+s.digest(texts[maxList:])+"›")
	}
	return sealed
}

// exact seals text that is part of the act's identity. Text of several lines is some file's
// content or a message's body, and is kept only as a digest.
func (s *sealer) exact(text string) string {
	if text == "" {
		return ""
	}
	if len(text) > maxString || strings.Contains(text, "\n") {
		return "‹text " + s.trace.Digest(text) + "›"
	}
	return s.without(text, func(plain string) string { return action.Exact(word.Spell(plain)) },
		func(hidden string) string { return "‹" + s.trace.Digest(hidden) + "›" })
}

// plain seals text that is only for people.
func (s *sealer) plain(text string) string {
	text = s.without(text, word.Show, func(string) string { return "‹secret›" })
	if line, _, cut := strings.Cut(text, "\n"); cut || len(line) > maxString {
		text = line[:min(len(line), maxString)] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// without rewrites the secrets in text with hide, and the parts between them with keep.
func (s *sealer) without(text string, keep, hide func(string) string) string {
	for _, value := range s.concealed {
		if before, after, found := cutValue(text, value); found {
			return s.without(before, keep, hide) + hide(value) + s.without(after, keep, hide)
		}
	}
	sealed, from := "", 0
	for start, end := range secret.Find(text) {
		if !strings.HasPrefix(text[start:], keys.DigestPrefix) {
			sealed, from = sealed+keep(text[from:start])+hide(text[start:end]), end
		}
	}
	return sealed + keep(text[from:])
}

// cutValue finds a concealed value. A short one counts only as a whole value, or every word that holds it would be mangled.
func cutValue(text, value string) (before, after string, found bool) {
	if secret.CouldBe(value) {
		return strings.Cut(text, value)
	}
	before, found = strings.CutSuffix(text, value)
	option := len(before) == 2 && before[0] == '-'
	return before, "", found && (before == "" || option || strings.ContainsAny(before[len(before)-1:], "=: "))
}
