package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

// Switched says of each file which setting in it turns hooks off. A host skips a file that it
// cannot read, so such a file turns nothing off.
func Switched(off func(root *jsonedit.Node) string, paths ...string) []string {
	var said []string
	for _, path := range slices.Compact(paths) {
		if d, err := jsonedit.Commented.Load(path); err == nil && off(d.Root) != "" {
			said = append(said, Off(path, off(d.Root)))
		}
	}
	return said
}

// Off says that a setting in a file turns the hook off.
func Off(path, setting string) string {
	return fmt.Sprintf("%s sets %s, so the hook does not run until you remove it", path, setting)
}

// True returns the name of a member if it is true, or else "".
func True(object *jsonedit.Node, name string) string {
	if object.Get(name).Kind() == 't' {
		return name
	}
	return ""
}

// On reports whether the value of a variable turns its switch on.
func On(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}
