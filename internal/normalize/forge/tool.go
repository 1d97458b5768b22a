package forge

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// toolRepository sets the variable repo to "owner/name", from a tool's variables owner and name. The name
// may be whole, or an address. Given neither, the tool means the workspace's own repository.
func toolRepository(in *pack.Invocation) {
	owner, name := in.Var("owner"), web.Unescape(in.Var("name"))
	// A bare url may also be a webhook's, so it counts only where it is an item's and nothing else names one.
	if _, _, isItem := splitItem(in.Var("link")); isItem && name == "" && owner == "" {
		name = in.Var("link")
	}
	if address, number, ok := splitItem(name); ok {
		name = address
		in.Set("item", number)
	}
	switch {
	case name == "" || strings.Contains(name, ":"):
		if _, name, _ = strings.Cut(repository(in, name), "/"); !strings.Contains(name, "/") || name[0] == '/' || strings.HasSuffix(in.Workspace, name) {
			name = word.Name + "/" + word.Name
		}
	case !strings.Contains(name, "/") && owner != "":
		name = owner + "/" + name
	case !strings.Contains(name, "/") && strings.Trim(name, "0123456789") != "":
		name = word.Name + "/" + name
	}
	in.Set("repo", name)
}
