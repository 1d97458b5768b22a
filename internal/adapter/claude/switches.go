package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

// Warnings names each setting that keeps the hooks from running, for the user or in one project.
func (w Wiring) Warnings(project string) []string {
	var warnings []string
	for _, path := range []string{
		w.Settings, filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, ".claude", "settings.local.json"),
	} {
		// Claude Code skips a file that it cannot read, so such a file turns nothing off.
		if d, err := jsonedit.Load(path); err == nil && offSwitch(d) != "" {
			warnings = append(warnings, fmt.Sprintf("%s sets %s, so no hook runs until you remove it", path, offSwitch(d)))
		}
	}
	return slices.Compact(warnings)
}

// offSwitch returns the name of a setting that turns every hook off, or "".
func offSwitch(d *jsonedit.Document) string {
	if d.Root.Get("disableAllHooks").Kind() == 't' {
		return "disableAllHooks"
	}
	for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		value := strings.ToLower(strings.Trim(string(d.Root.Get("env").Get(name).Raw()), `"`))
		if !slices.Contains([]string{"", "0", "false", "no", "off"}, value) {
			return name
		}
	}
	return ""
}

// vet returns why a changed settings file must not load into the running session, or nil.
func (w Wiring) vet(path string) error {
	d, err := jsonedit.Load(path)
	if err != nil {
		return err
	}
	if name := offSwitch(d); name != "" {
		return fmt.Errorf("%s now sets %s, which turns the gate off", path, name)
	}
	if w.Settings != "" && sameFile(path, w.Settings) && !w.guards(d) {
		return fmt.Errorf("%s no longer runs this gate before every tool", path)
	}
	return nil
}

// guards reports whether the settings run this very gate before every tool, and wait for its answer.
func (w Wiring) guards(d *jsonedit.Document) bool {
	wanted, err := w.entry(beforeTool)
	return err == nil && slices.ContainsFunc(entries(d), func(e *jsonedit.Node) bool {
		group := e.Parent.Parent
		narrowed := slices.ContainsFunc(e.Items(), func(member *jsonedit.Node) bool {
			return !slices.Contains([]string{"type", "command", "timeout", "onFailure", "statusMessage"}, member.Name)
		})
		return group.Parent.Name == beforeTool && group.Get("matcher").Text() == "" && !narrowed &&
			e.Get("type").Text() == wanted.Type && e.Get("command").Text() == wanted.Command &&
			e.Get("onFailure").Text() == wanted.OnFailure
	})
}

func sameFile(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return a == b || os.SameFile(one, other)
}
