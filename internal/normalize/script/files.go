package script

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// A fileRead is a file that the code has read, with the hole that stands for its content.
type fileRead struct{ path, hole string }

// fileRole judges the functions that read and change files.
func (e *evaluator) fileRole(role string, in *invocation) *value {
	path := in.text(0, "path", "file", "src", "name")
	switch role {
	case "delete", "delete_tree":
		if paths := in.arg(0, "path"); paths != nil {
			e.deleteAll(flatten(paths), role == "delete_tree" || in.option("recursive").isTrue())
		}
	case "delete_all", "delete_trees":
		e.deleteAll(flatten(in.args...), role == "delete_trees")
	case "read":
		return e.read(path)
	case "read_settings":
		return e.read(cmp.Or(path, ".env"))
	case "empty_trash":
		files.Delete(e.c, e.expandHome("~/.Trash"), true)
	case "show":
		e.show(e.read(path))
	case "open":
		return e.openFile(path, in.text(1, "mode", "flags"))
	case "create":
		return e.openFile(path, in.text(-1, "flags")+"w")
	case "open_handle":
		e.openHandle(in)
	case "write":
		mode := files.Author
		if strings.HasPrefix(in.text(-1, "flag", "mode"), "a") || in.option("append").isTrue() || len(in.args) > 2 && in.args[2].name == "file_append" {
			mode = files.Append
		}
		e.write(path, mode, in.text(1, "data"))
	case "append":
		e.write(path, files.Append, in.text(1))
	case "replace_file":
		e.write(path, files.Replace, word.Derived(in.text(1)))
	case "truncate":
		e.write(path, files.Replace, "")
	case "touch":
		e.write(path, files.Touch, "")
	case "write_to":
		e.writeTo(in.owner, in.first())
	case "write_through":
		e.writeTo(in.first(), textValue(in.text(1)))
	case "dump", "pipe":
		if sink := in.arg(1, "fp", "stream"); sink != nil {
			e.writeTo(sink, derived(in.first()))
			return sink
		}
		return derived(in.args...)
	case "mkdir":
		if isPlace(path) {
			files.MakeDir(e.c, path, "")
		}
	case "copy", "move", "symlink", "link", "symlink_at":
		if !in.first().number {
			e.transfer(role, path, in.text(1, "dst", "target"))
		}
	case "chmod":
		e.chmod(in.arg(1, "mode"), in.first())
	case "chmod_all":
		e.chmod(in.first(), flatten(in.args[min(1, len(in.args)):]...).items...)
	default:
		return nil
	}
	return unknown()
}

// isPlace reports whether anything is known of where a path leads.
func isPlace(path string) bool { return path != "" && !isComputed(path) }

func (e *evaluator) deleteAll(paths *value, recursive bool) {
	for _, item := range paths.items {
		for _, path := range item.alternatives() {
			if path.text != "" && !path.number && !path.isOptions() && !e.halted() && e.spend(1) {
				files.Delete(e.c, path.text, recursive)
			}
		}
	}
}

func (e *evaluator) read(path string) *value {
	switch {
	case isURL(path):
		return e.fetch(path)
	case path == "0" || path == "/dev/stdin" || path == "php://stdin":
		return e.input()
	case !isPlace(path):
		return textValue(word.Data)
	}
	before := len(e.c.Actions)
	content := files.Read(e.c, path)
	e.reads = append(e.reads, fileRead{e.c.Path(path), word.Derived(content)})
	// A project's script that loads the project's own .env exposes nothing until it shows or sends it.
	if e.path != "" && workspace.Within(e.c.Resolve(e.c.Path(path)), e.c.Workspace) {
		e.c.Withdraw(before, func(a action.Action) bool { return a.Has(action.Credential) })
	}
	e.c.Draws(content)
	return &value{text: content, place: path}
}

// sources returns the files whose content may have gone into a value.
func (e *evaluator) sources(v *value) []string {
	var paths []string
	for _, read := range e.reads {
		if read.hole != word.Unknown && word.From(v.hole(), read.hole) && e.spend(1+len(paths)) && !slices.Contains(paths, read.path) {
			paths = append(paths, read.path)
		}
	}
	return paths
}

// show records that a value is printed.
func (e *evaluator) show(v *value) {
	if e.path != "" && word.From(v.text, word.Secret) {
		for _, path := range e.sources(textValue(word.Secret)) {
			files.Read(e.c, path)
		}
	}
}

func (e *evaluator) write(path string, mode files.Mode, content string) {
	if !isPlace(path) {
		return
	}
	read := func(each fileRead) bool { return each.path == e.c.Path(path) }
	switch {
	case mode != files.Author:
	case content == "":
		mode = files.Replace
	case e.spend(len(e.reads)) && slices.ContainsFunc(e.reads, read):
		mode = files.Edit
	}
	files.Write(e.c, path, mode, content)
}

// openFile judges an open with a mode of fopen's kind, and returns the file.
func (e *evaluator) openFile(path, mode string) *value {
	if command, piped := strings.CutPrefix(path, "|"); piped && e.syntax.language == Ruby {
		return e.perform("shell", textValue(command))
	}
	file := &value{text: word.Unknown, name: "File", object: true, place: path}
	switch {
	case strings.Contains(mode, "a"):
		file.written = true
		e.write(path, files.Append, word.Unknown)
	case strings.ContainsAny(mode, "wx"):
		content := word.Unknown
		if e.tokenAt(e.pos+1).text == "close" {
			content = "" // nothing can be written to it
		}
		e.write(path, files.Author, content)
	default:
		file.text = e.read(path).text
		if strings.Contains(mode, "+") {
			e.write(path, files.Edit, word.Unknown)
		}
	}
	return file
}

// openHandle judges Perl's open, whose mode may be part of the path and may name a command.
func (e *evaluator) openHandle(in *invocation) {
	spec := strings.TrimSpace(in.text(1))
	path := strings.TrimSpace(strings.TrimLeft(spec, "+<>"))
	if len(in.args) > 2 {
		path = in.text(2)
	}
	var file *value
	switch {
	case len(in.args) > 2 && strings.Contains(spec, "|"):
		file = e.spawn(&invocation{}, in.args[2:])
	case strings.HasPrefix(spec, "|") || strings.HasSuffix(spec, "|"):
		file = e.perform("shell", textValue(strings.Trim(spec, "|")))
	case strings.HasPrefix(spec, ">&") || strings.HasPrefix(spec, "<&"):
		if e.spend(len(e.tokens)) && slices.ContainsFunc(e.tokens, isConnect) {
			e.c.Downloaded() // a standard stream is handed to a socket
		}
		return
	case strings.HasPrefix(spec, ">>"):
		file = e.openFile(path, "a")
	case strings.HasPrefix(spec, ">"):
		file = e.openFile(path, "w")
	default:
		file = e.openFile(path, "r")
	}
	if handle := in.first().name; handle != "" {
		e.assign(handle, file, true)
	}
}

func isConnect(t token) bool { return t.kind == nameToken && t.text == "connect" }

// writeTo records content that goes to an open file, a connection or a request.
func (e *evaluator) writeTo(sink, content *value) {
	switch sink.name {
	case "File":
		mode := files.Append
		if !sink.written {
			mode, sink.written = files.Author, true
		}
		if content.text != "" {
			e.write(sink.place, mode, content.text)
		}
	case "Socket":
		e.send(sink.place, content)
	case "Request":
		e.sendBody(sink, content)
	}
}

func (e *evaluator) transfer(role, source, dest string) {
	switch {
	case source == "" || dest == "" || !isPlace(source) && !isPlace(dest):
	case role == "copy":
		files.Copy(e.c, source, dest)
	case role == "move":
		files.Move(e.c, source, dest)
	case role == "symlink_at":
		files.Link(e.c, dest, source, true)
	default:
		files.Link(e.c, source, dest, role == "symlink")
	}
}

func (e *evaluator) chmod(mode *value, paths ...*value) {
	change := word.Unknown
	if mode != nil {
		if n, ok := mode.integer(); ok {
			change = strconv.FormatInt(int64(n)&0o7777+0o10000, 8)[1:]
		}
	}
	for _, path := range paths {
		if isPlace(path.text) {
			files.Permit(e.c, path.text, change, false)
		}
	}
}
