// Package normalize turns an event into an act: what it does, whatever its spelling.
package normalize

import (
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/fish"
	"github.com/caveat-gate/caveat/internal/normalize/git"
	"github.com/caveat-gate/caveat/internal/normalize/powershell"
	"github.com/caveat-gate/caveat/internal/normalize/script"
	"github.com/caveat-gate/caveat/internal/normalize/shell"
	"github.com/caveat-gate/caveat/internal/normalize/ssh"
	"github.com/caveat-gate/caveat/internal/normalize/task"
	"github.com/caveat-gate/caveat/internal/normalize/unix"
	"github.com/caveat-gate/caveat/internal/normalize/web"
)

// coded returns the handler of a program that has logic of its own, or nil if packs describe it.
func coded(name string) call.Handler {
	if shell.IsInterpreter(name) {
		return shell.Interpreter
	}
	if fish.IsInterpreter(name) {
		return fish.Interpreter
	}
	if powershell.IsInterpreter(name) {
		return powershell.Interpreter
	}
	if handler := unix.Handler(name); handler != nil {
		return handler
	}
	if handler := git.Handler(name); handler != nil {
		return handler
	}
	switch name {
	case "curl":
		return web.Curl
	case "wget", "wget2":
		return web.Wget
	case "http", "https", "xh", "xhs":
		return web.HTTPie
	case "make", "gmake", "gnumake":
		return task.Make
	case "just":
		return task.Just
	case "task", "go-task":
		return task.Taskfile
	case "ssh", "autossh":
		return ssh.SSH
	case "mosh":
		return ssh.Mosh
	case "sshpass":
		return ssh.Sshpass
	default:
		return script.Handler(name)
	}
}
