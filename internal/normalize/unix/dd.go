package unix

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

func dd(c *call.Call) {
	if asksForHelp(c) {
		return
	}
	operands := map[string]string{}
	for _, arg := range c.Args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok && word.Vague(arg) {
			name, value = "of", arg
		}
		operands[name] = value
	}
	if len(operands) == len(c.Args) && word.Known(strings.Join(c.Args, "")) { // each is given once, so order is free
		var spelt []string
		for _, name := range slices.Sorted(maps.Keys(operands)) {
			if name != "status" {
				spelt = append(spelt, name+"="+operands[name])
			}
		}
		c.Respell(spelt)
	}
	content := input(c)
	if from, ok := operands["if"]; ok {
		content = files.Read(c, from)
		if filepath.Dir(from) == "/dev" {
			content = ""
		}
	}
	if _, partly := operands["count"]; partly && content != "" {
		content = word.Derived(content)
	}
	to, ok := operands["of"]
	switch {
	case !ok:
		c.Print(word.Derived(content))
	case strings.Contains(operands["oflag"], "append") && strings.Contains(operands["conv"], "notrunc"):
		files.Write(c, to, files.Append, content)
	default:
		files.Write(c, to, files.Replace, content)
	}
}
