package workspace

import (
	"cmp"
	_ "embed"
	"path"
	"strings"
	"sync"
)

// A Role says what a path is for. The paths of each are listed in roles.txt.
type Role string

// The roles.
const (
	Ordinary        Role = "ordinary"
	Gate            Role = "gate"     // caveat's own files
	Identity        Role = "identity" // who may log in or act as root
	Settings        Role = "settings" // hooks, schedules and the settings of agents and git
	Startup         Role = "startup"  // what shells load when they start
	Dotenv          Role = "dotenv"   // credentials that a project loads as a matter of course
	Credential      Role = "credential"
	MaybeCredential Role = "maybe credential" // its content decides
	Control         Role = "control"          // security settings and audit logs
	Instructions    Role = "instructions"     // what agents read as guidance
	Bookkeeping     Role = "bookkeeping"      // an agent's own plans and notes
	Cache           Role = "cache"
	System          Role = "system"   // the machine does not work without it
	Artefact        Role = "artefact" // only tools make it
	Output          Role = "output"   // tools usually make it
	Precious        Role = "precious" // no build makes it, even if git ignores it
)

//go:embed roles.txt
var roleTable string

type rolePattern struct {
	role     Role
	anchor   byte // '~', '/' or 0
	subtree  bool
	elements string
}

var rolePatterns = sync.OnceValue(func() []rolePattern {
	patterns := make([]rolePattern, 0, 400)
	var role Role
	for line := range strings.Lines(roleTable) {
		switch line[0] {
		case '#':
		case '[':
			role = Role(strings.Trim(line, "[]\n"))
		default:
			for text := range strings.FieldsSeq(line) {
				p := rolePattern{role: role}
				if text[0] == '~' || text[0] == '/' {
					p.anchor, text = text[0], text[strings.IndexByte(text, '/')+1:]
				}
				p.elements, p.subtree = strings.CutSuffix(text, "/")
				patterns = append(patterns, p)
			}
		}
	}
	return patterns
})

// Role returns the role of a clean path.
func (f *Facts) Role(file string) Role {
	return Memo(f, "role", file, func() Role {
		role := f.listedRole(file)
		switch role {
		case Gate, Identity, Settings, Startup, Credential, Control, System:
			return role
		}
		return cmp.Or(f.MovedRole(file), role)
	})
}

func (f *Facts) listedRole(file string) Role {
	lower := strings.ToLower(file)
	if Within(lower, strings.ToLower(f.Resolve(f.GateDir))) || f.GateBinary != "" && file == f.Resolve(f.GateBinary) {
		return Gate
	}
	rooted := strings.TrimPrefix(lower, "/")
	if strings.HasPrefix(rooted, "private/etc") || strings.HasPrefix(rooted, "private/var/") {
		rooted = strings.TrimPrefix(rooted, "private/") // where macOS keeps /etc and /var
	}
	elements, inHome := strings.Split(rooted, "/"), f.inHome(lower)
	for _, p := range rolePatterns() {
		if p.matches(elements, inHome) {
			return p.role
		}
	}
	return Ordinary
}

// inHome returns the elements of a lower-case path below the user's home or anyone else's.
func (f *Facts) inHome(lower string) []string {
	for _, home := range [...]string{strings.ToLower(f.Resolve(f.Home)), "/root"} {
		if rest, ok := strings.CutPrefix(lower, home+"/"); ok {
			return strings.Split(rest, "/")
		}
	}
	if elements := strings.Split(lower, "/"); len(elements) > 3 && (elements[1] == "home" || elements[1] == "users") {
		return elements[3:]
	}
	return nil
}

func (p rolePattern) matches(elements, inHome []string) bool {
	switch p.anchor {
	case '~':
		return p.starts(inHome)
	case '/':
		return p.starts(elements)
	}
	first := 0
	if !p.subtree {
		first = max(0, len(elements)-1-strings.Count(p.elements, "/"))
	}
	for i := first; i < len(elements); i++ {
		if p.starts(elements[i:]) {
			return true
		}
	}
	return false
}

func (p rolePattern) starts(elements []string) bool {
	for rest := p.elements; rest != ""; elements = elements[1:] {
		if len(elements) == 0 || rest[0] != '*' && !strings.HasPrefix(elements[0], rest[:1]) {
			return false
		}
		var pattern string
		pattern, rest, _ = strings.Cut(rest, "/")
		if !matchName(pattern, elements[0]) {
			return false
		}
	}
	return p.subtree || len(elements) == 0
}

func matchName(pattern, name string) bool {
	wild := strings.LastIndexAny(pattern, "*?")
	if wild < 0 {
		return pattern == name
	}
	if !strings.HasSuffix(name, pattern[wild+1:]) {
		return false
	}
	matched, _ := path.Match(pattern, name)
	return matched
}

// TempRoot returns the system's temporary directory that holds the resolved path, or "".
// The list is fixed, since a repository can set TMPDIR.
func TempRoot(file string) string {
	for _, root := range [...]string{
		"/tmp", "/var/tmp", "/dev/shm", "/var/folders", "/private/tmp", "/private/var/tmp", "/private/var/folders",
	} {
		if Within(file, root) {
			return root
		}
	}
	return ""
}
