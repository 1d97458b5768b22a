package cloud

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/sql"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// passQuery lets a call pass if the SQL it is given only reads. The server's dialect is not known,
// so the text must only read in each.
func passQuery(in *pack.Invocation) {
	changes := func(text string) bool {
		return !word.Known(text) || strings.HasPrefix(text, "file") ||
			slices.ContainsFunc([]string{"postgres", "mysql", "sqlite"}, func(name string) bool { return len(sql.Named(name).Effects(text)) > 0 })
	}
	if len(in.With) == 0 || in.Parsed.Has("--file") || slices.ContainsFunc(in.With, changes) {
		return
	}
	in.Observe("query")
	in.Draws(word.Network)
	in.Done()
}
