package files

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// Patch records what a patch in the form of apply_patch does, and reports whether it names any file.
// Agents differ in the spacing that they accept around a header, so this accepts any.
func Patch(c *call.Call, text string) (named bool) {
	content, edited := word.Derived(text), ""
	for line := range strings.Lines(text) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch name = strings.TrimSpace(name); header {
		case "*** Add File":
			Write(c, name, Author, content)
		case "*** Update File":
			edited = name
			Write(c, name, Edit, content)
		case "*** Move to":
			Move(c, edited, name)
		case "*** Delete File":
			Delete(c, name, false)
		default:
			continue
		}
		if named = true; c.Late() {
			break
		}
	}
	return named
}
