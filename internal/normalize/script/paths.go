package script

import (
	"os"
	"path"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// pathRole evaluates the functions that make paths and listings without changing anything.
func (e *evaluator) pathRole(role string, in *invocation) *value {
	first := in.first().text
	if len(in.args) == 0 {
		first = "."
	}
	switch role {
	case "join", "concatenate", "absolute":
		return e.joinAll(role, in.args)
	case "home":
		return e.variable("HOME")
	case "cwd":
		return textValue(e.c.Dir)
	case "expand":
		if in.method() == "expandvars" {
			return e.text(os.Expand(first, func(name string) string { return e.variable(name).text }))
		}
		return textValue(e.expandHome(first))
	case "expand_in":
		return e.joinAll("absolute", []*value{textValue(e.expandHome(in.text(1))), textValue(e.expandHome(first))})
	case "parent":
		return textValue(ancestor(e.c.Path(first), 1))
	case "base":
		return textValue(path.Base(first))
	case "temp_root":
		return textValue(e.tempRoot())
	case "temp_at":
		return textValue(first + word.Name)
	case "temp":
		return textValue(e.tempPath(in))
	case "temp_pair":
		return listOf(unknown(), textValue(e.tempPath(in)))
	case "glob":
		return listing(glob(first))
	case "shell_glob":
		return listing(glob(e.expandHome(first)))
	case "glob_in":
		return listing(e.joinPath(first, glob(in.text(1, "pattern"))))
	case "glob_under":
		return listing(e.joinPath(first, word.Deep+glob(in.text(1, "pattern"))))
	case "names":
		return listing(word.Star)
	case "entries":
		return listing(e.joinPath(first, word.Star))
	case "walk":
		return listOf(listOf(textValue(e.joinPath(first, word.Deep)), listing(word.Star), listing(word.Star)))
	}
	return nil
}

func listing(pattern string) *value { return listOf(textValue(pattern)) }

func glob(pattern string) string {
	return strings.ReplaceAll(word.Glob(pattern), word.Star+word.Star+"/", word.Deep)
}

// joinPath joins as Python does: an absolute part replaces what came before it.
func (e *evaluator) joinPath(dir, name string) string {
	switch {
	case dir == "" || strings.HasPrefix(name, "/") || strings.HasPrefix(name, word.TempDir):
		return name
	case strings.HasSuffix(dir, "/") || strings.HasSuffix(dir, word.Deep):
		return dir + name
	default:
		return dir + "/" + name
	}
}

func (e *evaluator) joinAll(role string, parts []*value) *value {
	joined := ""
	for i, part := range parts {
		name := part.text
		if role == "concatenate" && i > 0 {
			name = strings.TrimLeft(name, "/")
		}
		joined = e.text(e.joinPath(joined, name)).text
	}
	switch {
	case len(parts) == 0:
		joined = e.c.Dir
	case role == "absolute":
		joined = e.c.Path(joined)
	}
	return textValue(joined)
}

// ancestor returns the directory some levels above an absolute path.
func ancestor(name string, levels int) string {
	for range levels {
		if word.Vague(path.Base(name)) {
			return name // the hole may stand for several elements
		}
		name = path.Dir(name)
	}
	return name
}

func (e *evaluator) expandHome(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return e.variable("HOME").text + name[1:]
	}
	return name
}

func (e *evaluator) tempRoot() string {
	if dir, ok := e.c.Shell.Getenv("TMPDIR"); ok && dir != "" {
		return dir
	}
	return "/tmp"
}

func (e *evaluator) tempPath(in *invocation) string {
	dir := in.text(-1, "dir", "DIR")
	if dir == "" {
		dir = e.tempRoot()
	}
	return e.joinPath(dir, "tmp"+word.Name)
}
