package unix

import (
	"slices"
	"strings"
	"unicode"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// findValued are the primaries that take one argument.
const findValued = "-amin -anewer -atime -cmin -cnewer -ctime -fstype -gid -group -ilname -inum -iregex -links -lname -mindepth " +
	"-mmin -mtime -newer -perm -regex -regextype -samefile -size -uid -used -user -xtype -context -Bmin -Btime -Bnewer -flags -files0-from"

// maxFindNesting is far deeper than any expression that a person or a model writes.
const maxFindNesting = 64

// A finder follows a find expression far enough to know which names can reach each action.
type finder struct {
	call    *call.Call
	roots   []string
	rest    []string
	shallow bool
	acted   bool
	nesting int
}

// A filter is what is known of the files that reach a point in the expression.
type filter struct {
	// names are globs, one of which the file or a directory above it matches. None means any name.
	names []string
	// hollow is set if only empty files and directories get there, and directories if only those do.
	hollow, directories bool
}

func find(c *call.Call) {
	if asksForHelp(c) {
		return
	}
	f := finder{call: c, rest: c.Args}
	for len(f.rest) > 0 && (len(f.rest[0]) == 2 && strings.Contains("-H-L-P-E-X-d-s-x--", f.rest[0]) || strings.HasPrefix(f.rest[0], "-O")) {
		f.next()
	}
	for len(f.rest) > 0 && !strings.HasPrefix(f.rest[0], "-") && f.rest[0] != "(" && f.rest[0] != "!" {
		f.roots = append(f.roots, f.next())
	}
	// Only -delete and tests of a name or type are the same from any directory, however the roots are spelt.
	if slices.Contains(f.rest, "-delete") && len(f.roots) > 0 && !slices.ContainsFunc(f.rest, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !slices.Contains([]string{"-delete", "-name", "-iname", "-type", "-maxdepth", "-mindepth"}, arg)
	}) {
		spelt := slices.Clone(c.Args)
		for i, root := range f.roots {
			spelt[len(spelt)-len(f.rest)-len(f.roots)+i] = files.Spell(c, root)
		}
		c.Respell(spelt)
		c.Anywhere()
	}
	if slices.Contains(f.rest, "-files0-from") || slices.Contains(c.Args[:len(c.Args)-len(f.rest)], "-L") && slices.Contains(f.rest, "-delete") {
		f.roots = append(f.roots, word.Unknown)
	}
	if len(f.roots) == 0 {
		f.roots = []string{"."}
	}
	i := slices.Index(f.rest, "-maxdepth")
	f.shallow = i >= 0 && i+1 < len(f.rest) && f.rest[i+1] == "1" && !slices.Contains(f.rest[i+1:], "-maxdepth")
	c.Observe("list")
	matched := f.alternatives(filter{})
	for len(f.rest) > 0 { // a stray ")" is an error to find, and no reason to stop reading
		f.next()
		f.alternatives(filter{})
	}
	if !f.acted {
		f.print(matched)
	}
}

func (f *finder) next() string {
	if len(f.rest) == 0 {
		return ""
	}
	arg := f.rest[0]
	f.rest = f.rest[1:]
	return arg
}

// alternatives reads terms joined by -o, and returns what holds of the files that satisfy them.
func (f *finder) alternatives(reaching filter) filter {
	result := f.conjunction(reaching)
	for len(f.rest) > 0 && f.rest[0] != ")" {
		f.next()
		other := f.conjunction(reaching)
		if len(result.names) == 0 || len(other.names) == 0 {
			result.names, other.names = nil, nil
		}
		result = filter{slices.Concat(result.names, other.names), result.hollow && other.hollow, result.directories && other.directories}
	}
	return result
}

func (f *finder) conjunction(reaching filter) filter {
	for len(f.rest) > 0 && !slices.Contains([]string{")", "-o", "-or", ","}, f.rest[0]) {
		reaching = f.primary(reaching)
	}
	return reaching
}

func (f *finder) primary(reaching filter) filter {
	if f.nesting++; f.nesting > maxFindNesting {
		f.call.Unreadable("gives find an expression that nests too deep")
		f.rest = nil
	}
	defer func() { f.nesting-- }()
	switch primary := f.next(); primary {
	case "(":
		reaching = f.alternatives(reaching)
		f.next()
	case "!", "-not":
		f.primary(reaching)
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		if name := nameGlob(primary, f.next()); name != "" && (len(reaching.names) == 0 || primary == "-name") {
			reaching.names = []string{name}
		}
	case "-empty":
		reaching.hollow = true
	case "-type":
		reaching.directories = f.next() == "d"
	case "-maxdepth":
		f.next()
	default:
		f.act(primary, reaching)
	}
	return reaching
}

// nameGlob returns a glob that one name on each matching path must match, or "".
func nameGlob(primary, pattern string) string {
	pattern = word.Unglob(pattern)
	if !strings.HasSuffix(primary, "name") || primary == "-wholename" {
		// Only a whole name between two slashes is certain, since * crosses them here.
		elements := strings.Split(pattern, "/")
		pattern = ""
		for _, element := range elements[1:] {
			if !strings.ContainsAny(element, "*?[") && element != "" {
				pattern = element
			}
		}
	}
	if primary[1] == 'i' {
		var folded strings.Builder
		for _, r := range pattern {
			if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper && !strings.Contains(pattern, "[") {
				folded.WriteString("[" + string(lower) + string(upper) + "]")
			} else {
				folded.WriteRune(r)
			}
		}
		pattern = folded.String()
	}
	return word.Glob(pattern)
}

func (f *finder) act(primary string, reaching filter) {
	c := f.call
	switch primary {
	case "-delete":
		for _, path := range f.paths(reaching) {
			if !reaching.hollow && !reaching.directories { // -delete only takes a directory that is empty
				files.Delete(c, path, true)
			}
		}
	case "-exec", "-execdir", "-ok", "-okdir":
		end := len(f.rest)
		for i, arg := range slices.Backward(f.rest) {
			if arg == ";" || arg == "+" && i > 0 && f.rest[i-1] == "{}" {
				end = i
			}
		}
		command := f.rest[:end]
		f.rest = f.rest[min(end+1, len(f.rest)):]
		for _, path := range f.paths(reaching) {
			if reaching.hollow && len(command) > 0 && (command[0] == "rm" || command[0] == "rmdir") && !slices.ContainsFunc(command[1:], namesPath) {
				continue
			}
			child := call.Child{Args: substitute(command, "{}", path), NoStdin: true}
			if strings.HasSuffix(primary, "dir") {
				child.Args, child.Dir = substitute(command, "{}", c.Path(path)), word.Unknown
			}
			c.Exec(child)
		}
	case "-print", "-print0":
		f.print(reaching)
	case "-printf", "-ls":
		if primary == "-printf" {
			f.next()
		}
		c.Print(word.Data)
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		files.Write(c, f.next(), files.Replace, word.Data)
		if primary == "-fprintf" {
			f.next()
		}
	default:
		if strings.HasPrefix(primary, "-newer") || word.Listed(findValued, primary) {
			f.next()
		} else if word.Vague(primary) {
			c.Partial("a part of find's expression is only known when it runs")
		}
		return
	}
	f.acted = true
}

func namesPath(arg string) bool { return arg != "{}" && !strings.HasPrefix(arg, "-") }

func (f *finder) print(reaching filter) {
	f.call.Print(strings.Join(f.paths(reaching), "\n") + "\n")
}

// paths returns words that stand for all the files that pass the filter.
func (f *finder) paths(reaching filter) []string {
	names := reaching.names
	if len(names) == 0 {
		names = []string{word.Star}
	}
	var paths []string
	for _, root := range f.roots {
		for _, name := range names {
			switch dir := strings.TrimSuffix(root, "/") + "/"; {
			case files.IsFile(f.call, root) || word.IsGlob(root) && name == word.Star:
				paths = append(paths, root)
			case f.shallow && name != word.Star:
				paths = append(paths, dir+name)
			default:
				paths = append(paths, dir+word.Deep+name)
			}
		}
	}
	return paths
}
