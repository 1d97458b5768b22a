// Package desktop shows a notification, where there is a desktop.
package desktop

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// maxText is as much as a notification has room for, in characters.
const maxText = 300

// Notify starts the system's notifier and does not wait for it. A failure goes unreported, since the
// request also shows in the agent and in caveat approvals. cwd is where the agent works.
func Notify(title, text, cwd string) {
	if runtime.GOOS != "darwin" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY")+os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return
	}
	args := command(runtime.GOOS, title, text)
	cmd := exec.Command(args[0], args[1:]...)
	// PATH often has a directory of the project, where the agent could have put a program of that name.
	facts := workspace.New(workspace.Machine{})
	root := facts.Resolve(facts.Root(cwd))
	if cmd.Err != nil || root != "/" && (workspace.Within(cmd.Path, root) || workspace.Within(facts.Resolve(cmd.Path), root)) {
		return
	}
	// In a session of its own and with no pipe of the hook's, it keeps no host waiting.
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if cmd.Start() == nil {
		_ = cmd.Process.Release()
	}
}

// command passes the text as arguments, so that it is never read as options, script or markup.
func command(system, title, text string) []string {
	if characters := []rune(action.Printable(text)); len(characters) > maxText {
		text = string(characters[:maxText]) + "…"
	} else {
		text = string(characters)
	}
	if system == "darwin" {
		return []string{
			"/usr/bin/osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run",
			"--", title, text,
		}
	}
	// notify-send reads escapes in the body, and the desktop then reads tags in it.
	plain := strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;")
	return []string{"notify-send", "--app-name=caveat", "--", title, plain.Replace(text)}
}
