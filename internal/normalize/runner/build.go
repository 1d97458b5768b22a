package runner

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/guess"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

// taskNames judges the targets of a build tool whose files are not read.
func taskNames(in *pack.Invocation) {
	for _, name := range in.With {
		// A build directory is often named release, and a label's package says nothing of its target.
		if !in.Facts.IsDir(in.Path(name)) && !strings.EqualFold(name, "release") || in.Name == "tox" || in.Name == "nox" {
			last := name[strings.LastIndexAny(name, "/:")+1:]
			guess.Unread(in.Call, "the target "+name, []string{strings.ReplaceAll(last, ".", "-")})
		}
	}
}

func programArguments(in *pack.Invocation) {
	guess.Unread(in.Call, "the project's program with "+strings.Join(in.With, " "), in.With)
}

func goRun(in *pack.Invocation) {
	if len(in.With) == 0 {
		return
	}
	target, args := in.With[0], in.With[1:]
	module, _, _ := strings.Cut(target, "@")
	if host, _, _ := strings.Cut(module, "/"); strings.Index(host, ".") > 0 && path.Ext(module) != ".go" {
		if major := path.Base(module); major[0] == 'v' && strings.Trim(major[1:], "0123456789") == "" {
			module = path.Dir(module)
		}
		in.Exec(call.Child{Args: append([]string{path.Base(module)}, args...)})
		return
	}
	for len(args) > 0 && path.Ext(args[0]) == ".go" {
		args = args[1:]
	}
	if path.Base(in.Path(target)) == "caveat" { // it is installed from a clone, which is then still there
		in.Exec(call.Child{Args: append([]string{"caveat"}, args...)})
	}
	workspaceProgram(in.Call, target, args)
}

// gradle judges tasks by the conventions of Gradle's plugins. Build scripts are programs, and are not read.
func gradle(in *pack.Invocation) {
	a := in.Action()
	a.Category, a.Operation, a.Target = action.Build, "build", in.Dir
	in.Do(a)
	for _, each := range in.With {
		name := each[strings.LastIndexByte(each, ':')+1:]
		switch {
		case name == "flywayClean" || name == "dropAll":
			a.Category, a.Traits, a.Operation, a.Summary = action.DatabaseMutation, []action.Trait{action.WholeDatabase}, "drop", "drops everything in the project's database"
		case gradlePublishes(name):
			a.Category, a.Traits, a.Operation, a.Summary = action.Deployment, nil, "publish", "publishes the project in "+in.Dir+" with the task "+each
			files.Send(in.Call, ".")
		default:
			continue
		}
		in.Do(a)
	}
}

func gradlePublishes(name string) bool {
	end := strings.IndexFunc(name+"X", unicode.IsUpper)
	if name == "jib" || name == "jreleaserFullRelease" {
		return true
	}
	if strings.Contains(name, "Local") || slices.Contains([]string{"assemble", "bundle", "build", "compile", "test", "lint", "generate", "check", "install", "process", "merge"}, name[:end]) {
		return false
	}
	// In Android's tasks, Release is a variant and no verb.
	return slices.ContainsFunc([]string{"publish", "deploy", "upload", "promote", "push", "andrelease"}, func(verb string) bool {
		return strings.Contains(strings.ToLower(name), verb)
	}) || name == "release" || name == "releaseRepository"
}

// cmakeCommand judges `cmake -E`, a portable set of shell commands.
func cmakeCommand(in *pack.Invocation) {
	in.Respell(append([]string{"?"}, in.Args...))
	if len(in.Args) < 3 {
		return
	}
	child := call.Child{Args: in.Args[1:]}
	args := in.Args[2:]
	switch in.Args[1] {
	case "rm", "env", "cat", "touch", "time":
	case "remove", "remove_directory":
		child.Args = append([]string{"rm", "-r"}, args...)
	case "copy", "copy_if_different", "copy_directory":
		child.Args = append([]string{"cp", "-r"}, args...)
	case "rename":
		child.Args = append([]string{"mv"}, args...)
	case "chdir":
		child = call.Child{Dir: in.Path(args[0]), Args: args[1:]}
	default:
		return
	}
	in.Exec(child)
}

// xcodeExport reads the export options, which can send the archive to Apple.
func xcodeExport(in *pack.Invocation) {
	for _, file := range in.With {
		if text, _ := files.Load(in.Call, file); strings.Contains(text, "<string>upload</string>") {
			in.Do(action.Action{Category: action.Deployment, Operation: "upload", Target: in.Dir, Summary: "uploads an app to App Store Connect"})
		}
	}
}
