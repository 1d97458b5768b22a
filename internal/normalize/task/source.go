package task

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/caveat-gate/caveat/internal/disk"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// within joins a name to a directory, unless the name is absolute or could be.
func within(c *call.Call, dir, name string) string {
	if c.Path(name) != name {
		name = dir + "/" + name
	}
	if strings.Contains(name, "..") && c.Host == nil && word.Literal(name) {
		return c.Resolve(name)
	}
	return path.Clean(name)
}

// exists reports whether anything is at an absolute path, or will be by the time of the call.
func exists(c *call.Call, file string) bool {
	if c.Host != nil {
		_, err := files.Load(c, file)
		return err == nil || unreadable(err)
	}
	pending, written := c.Expected(file)
	if pending.Origin != "" {
		return c.Facts.Lstat(pending.Origin) != nil || c.Facts.Lstat(file) != nil
	}
	return written && !pending.Beside || c.Facts.Lstat(file) != nil
}

// unpacked reports whether the event clones or extracts a directory that is not there yet.
func unpacked(c *call.Call, dir string) bool {
	pending, _ := c.Expected(dir)
	return pending.Content != "" && c.Facts.Lstat(dir) == nil
}

// upward yields a directory and its parents. Those of a directory that is not known, or is still
// to be cloned, are left out, since a nearer file may hide theirs.
func upward(c *call.Call, dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != "/" && word.Literal(dir) && path.IsAbs(dir) && !unpacked(c, dir) {
			dir = path.Dir(dir)
		}
	}
}

// find returns the first of the names that exists in the directory, as a path, or "".
func find(c *call.Call, dir string, names ...string) string {
	for _, name := range names {
		if file := strings.TrimSuffix(dir, "/") + "/" + name; exists(c, file) {
			return file
		}
	}
	return ""
}

// findUp is find in a directory and then in its parents.
func findUp(c *call.Call, dir string, names ...string) string {
	for each := range upward(c, dir) {
		if file := find(c, each, names...); file != "" {
			return file
		}
	}
	return ""
}

func unreadable(err error) bool {
	return errors.Is(err, disk.ErrTooLarge) || errors.Is(err, disk.ErrNotRegular) || errors.Is(err, fs.ErrPermission)
}

// load reads, binds and parses a file of tasks. It reports false if the file is missing, and also
// if it cannot be read, which it records.
func load[T any](c *call.Call, file, format string, parse func(text string) (T, error)) (parsed T, ok bool) {
	if file == "" {
		return parsed, false
	}
	text, err := files.LoadCode(c, file)
	if unreadable(err) {
		c.Unreadable("runs tasks from " + file + ", which is too large or cannot be read")
	}
	if err != nil {
		return parsed, false
	}
	return parseText(c, file, text, format, parse)
}

func parseText[T any](c *call.Call, file, text, format string, parse func(text string) (T, error)) (parsed T, ok bool) {
	if word.From(text, word.Network) && !unpacked(c, path.Dir(file)) {
		c.Downloaded()
		return parsed, false
	}
	if !word.Known(text) {
		c.Unseen(file, "runs tasks from "+file+", which the command first changes")
		text = strings.TrimFunc(text, func(r rune) bool { return !word.Known(string(r)) })
		parsed, err := parse(text)
		return parsed, err == nil
	}
	type result struct {
		parsed T
		err    error
	}
	cached := workspace.Memo(c.Facts, format, text, func() result {
		parsed, err := parse(strings.TrimPrefix(text, "\uFEFF"))
		return result{parsed, err}
	})
	if cached.err != nil {
		c.Unreadable("runs tasks from " + file + ", which is not valid " + format)
	}
	return cached.parsed, cached.err == nil
}

// glob returns the existing paths that match a pattern, which can be relative to the directory.
func glob(c *call.Call, dir, pattern string) []string {
	var found []string
	for _, each := range files.Expand(c, within(c, dir, word.Glob(pattern))) {
		if word.Literal(each) && exists(c, each) {
			found = append(found, each)
		}
	}
	return found
}
