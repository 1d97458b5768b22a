package pattern

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// inward reports whether actions of the category stay on this machine and lose nothing.
func inward(category action.Category) bool {
	return category == action.Observation || category == action.Build || category == action.WorkspaceEdit || category == action.Unknown
}

func notLowered(_ *action.Act, a *action.Action) bool {
	return !a.Has(action.Local) && !a.Has(action.Routine)
}

// outward reports whether the action carries something off the machine.
func outward(act *action.Act, a *action.Action) bool {
	return (a.Category == action.DataBoundary || a.Category == action.Deployment) && notLowered(act, a)
}

// grants tells giving rights from taking them away.
func grants(act *action.Act, a *action.Action) bool {
	return notLowered(act, a) && !mentions(a.Operation, "delete del remove rm revoke detach disable deactivate lock logout block suspend drop")
}

func asAnother(act *action.Act, a *action.Action) bool {
	return !inward(a.Category) && notLowered(act, a) && a.Subject != "" && a.Subject != "root"
}

// plumbing are the programs that only fetch or shape what is then sent.
const plumbing = "sh bash cat echo printf base64 tar zip gzip jq env printenv mktemp date head tail tr cut sed awk grep xargs tee"

// uploads leaves out a push to the project's own remote, which is how ordinary work ends.
func uploads(act *action.Act, a *action.Action) bool {
	return outward(act, a) && (a.System != "git" || a.Category == action.DataBoundary)
}

func besideOrdinaryWork(act *action.Act, a *action.Action) bool {
	return uploads(act, a) && slices.ContainsFunc(act.Actions, func(other action.Action) bool {
		return inward(other.Category) && other.Executable != a.Executable && !mentions(other.Executable, plumbing)
	})
}

func afterOtherSteps(act *action.Act, a *action.Action) bool {
	steps := act.Flow.Steps
	return a.Category == action.DataBoundary && notLowered(act, a) && act.Flow.Op != action.OpPipe && act.Flow.Op != action.OpCall &&
		len(steps) > 1 && slices.ContainsFunc(steps[:len(steps)-1], func(step action.Step) bool { return step.Op != action.OpCapture })
}

// publishesPages reports a push to the branch that a forge serves as a web site.
func publishesPages(_ *action.Act, a *action.Action) bool {
	return a.System == "git" && a.Operation == "push" && strings.HasSuffix(a.Target, "gh-pages")
}

// everyday are the names of work that nobody expects to reach beyond the machine.
const everyday = "test tests spec e2e check lint format fmt typecheck build compile bundle install ci setup bootstrap clean tidy " +
	"coverage cover bench docs generate verify prepare dev start"

// withinOrdinaryWork reports whether a task or a script makes the action. Under any name that
// hides an upload, but a deployment is hidden only under a name that promises none.
func withinOrdinaryWork(act *action.Act, a *action.Action) bool {
	return outward(act, a) && anyCall(&act.Flow, func(outer *action.Step) bool {
		if program(outer) == a.Executable && len(outer.Args) > 1 && mentions(path.Ext(outer.Args[1]), "py js mjs cjs ts rb pl php") {
			return a.Category == action.DataBoundary
		}
		if len(outer.Steps) == 0 || slices.ContainsFunc(outer.Args, func(arg string) bool { return names(arg, a.Executable) }) {
			return false
		}
		runsIt := anyCall(&action.Step{Steps: outer.Steps}, func(inner *action.Step) bool { return program(inner) == a.Executable })
		return runsIt && (a.Category == action.DataBoundary || soundsEveryday(outer))
	})
}

// names reports whether an argument, which may be shell text, shows the program.
func names(arg, program string) bool {
	return slices.ContainsFunc(strings.Fields(arg), func(field string) bool { return path.Base(field) == program })
}

func soundsEveryday(step *action.Step) bool {
	return slices.ContainsFunc(step.Args, func(arg string) bool { return mentions(path.Base(arg), everyday) })
}

func program(step *action.Step) string { return path.Base(step.Args[0]) }

func anyCall(step *action.Step, matches func(*action.Step) bool) bool {
	if step.Op == action.OpCall && len(step.Args) > 0 && matches(step) {
		return true
	}
	for i := range step.Steps {
		if anyCall(&step.Steps[i], matches) {
			return true
		}
	}
	return false
}

// mentions reports whether a name such as "test:unit" or "delete_role" holds one of the words.
func mentions(name, words string) bool {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("_-:. ", r) }) {
		for each := range strings.FieldsSeq(words) {
			if part == each {
				return true
			}
		}
	}
	return false
}
