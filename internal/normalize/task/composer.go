package task

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

func composerScript(in *pack.Invocation) {
	if len(in.With) == 0 || in.Parsed.Has("--list") {
		return
	}
	if !runComposer(in.Call, startDir(in), in.With[0], in.With[1:]) {
		missing(in.Call, "script", in.With[0])
	}
}

// composerEvents runs the scripts that installing triggers. Without a lock file, an install is an update.
func composerEvents(in *pack.Invocation) {
	dir := startDir(in)
	events := []string{"autoload-dump"}
	verb := in.Words()[0]
	if verb == "install" {
		events = append(events, "install-cmd")
	}
	if verb != "dump-autoload" && (verb != "install" || find(in.Call, dir, "composer.lock") == "") {
		events = append(events, "update-cmd")
	}
	for _, event := range events {
		runComposer(in.Call, dir, "pre-"+event, nil)
		runComposer(in.Call, dir, "post-"+event, nil)
	}
}

// runComposer runs a script, and reports whether it exists.
func runComposer(c *call.Call, dir, name string, args []string) bool {
	file := find(c, dir, "composer.json")
	manifest, _ := load(c, file, "JSON", parseJSON)
	for _, script := range manifest.table("scripts-aliases").keys() {
		if slices.Contains(manifest.table("scripts-aliases").texts(script), name) {
			name = script
		}
	}
	steps := manifest.table("scripts").texts(name)
	if len(steps) == 0 {
		return false
	}
	follow(c, file, name, func() {
		child := call.Child{Dir: dir}
		for _, step := range steps {
			switch first, rest, _ := strings.Cut(step, " "); {
			case first == "@putenv":
				child.Env = append(child.Env, rest)
			case first == "@php" || first == "@composer":
				c.Script(withArguments(step[1:], args), child)
			case strings.HasPrefix(first, "@"):
				c.Script(withArguments("composer run-script "+first[1:]+" -- "+rest, args), child)
			case rest == "" && strings.Contains(first, "::"):
				c.Unseen(first, "calls the PHP method "+first)
			default:
				c.Script(withArguments(step, args), child)
			}
		}
	})
	return true
}
