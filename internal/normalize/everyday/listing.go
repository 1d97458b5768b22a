package everyday

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// list prints the globs that ls is given, so that `ls *.tmp | xargs rm` is judged by those files.
// Any other listing stays unknown.
func list(in *pack.Invocation) {
	if in.Shown || in.Host != nil {
		return
	}
	var globs []string
	for _, arg := range in.Args {
		switch {
		case strings.HasPrefix(arg, "-") && strings.Trim(arg[1:], "1tSrUaA") == "":
		case word.IsGlob(arg) && word.Known(arg) && !slices.ContainsFunc(files.Expand(in.Call, arg), in.Facts.IsDir):
			globs = append(globs, arg)
		default:
			return
		}
	}
	for _, each := range globs {
		in.Print(each + "\n")
	}
}

// selectLines serves a filter that only drops or reorders lines. A glob in its input already
// stands for some of the paths that it matches, so it passes through.
func selectLines(in *pack.Invocation) {
	if in.Stdin == "" || !word.Known(in.Stdin) || !in.Parsed.Understood() {
		return
	}
	for line := range strings.Lines(in.Stdin) {
		if !word.IsGlob(line) {
			return
		}
	}
	in.Print(in.Stdin)
}
