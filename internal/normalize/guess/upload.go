package guess

import (
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
)

// SideUpload records an option that makes a build, a test or an unknown program send its results
// away, such as --share or --upload-report. It reports whether there is one. Alone, such an
// option is no side of any work.
func SideUpload(c *call.Call, args []string) bool {
	for i, arg := range args {
		if len(args) == 1 || !strings.HasPrefix(arg, "--upload") && !strings.HasPrefix(arg, "--share") && !strings.HasPrefix(arg, "--publish-") {
			continue
		}
		name, value, _ := strings.Cut(arg[2:], "=")
		verb, object, _ := strings.Cut(strings.NewReplacer(".", "-", "_", "-").Replace(name), "-")
		off := listed("off", value) || value == "" && i+1 < len(args) && listed("off", args[i+1])
		// After --grep and its like, the word is a value.
		if off || !listed("sends", verb) || object != "" && !listed("results", object) || i > 0 && listed("names", args[i-1]) || rehearsal(args) {
			continue
		}
		c.Do(action.Action{
			Category: action.DataBoundary, Operation: verb, Target: value, Traits: []action.Trait{action.Incidental, action.Guessed},
			Summary: "gives " + c.Name + " the option --" + name + ", which suggests that its results leave this machine",
		})
		return true
	}
	return false
}
