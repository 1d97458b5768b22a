package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
)

var variables = []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"}

func switches(w host.Wiring, place host.Place) []string {
	if w.Level == host.Managed {
		return host.Switched(offSwitch, w.Settings)
	}
	onlyManaged := func(root *jsonedit.Node) string { return host.True(root, "allowManagedHooksOnly") }
	managed := filepath.Join(filepath.Dir(filepath.Dir(w.Host.File(host.Managed, place))), "managed-settings.json")
	project := filepath.Join(place.Project, ".claude")
	return slices.Concat(
		host.Switched(offSwitch, w.Host.File(host.User, place), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")),
		host.Switched(onlyManaged, managed),
	)
}

// offSwitch returns the name of a setting that turns every hook off, or "".
func offSwitch(root *jsonedit.Node) string {
	for _, name := range variables {
		if host.On(strings.Trim(string(root.Get("env").Get(name).Raw()), `"`)) {
			return name
		}
	}
	return host.True(root, "disableAllHooks")
}

func vet(w host.Wiring, path string) error {
	d, err := jsonedit.Strict.Load(path)
	if err != nil {
		return err
	}
	if name := offSwitch(d.Root); name != "" {
		return fmt.Errorf("%s now sets %s, which turns the gate off", path, name)
	}
	if w.Settings != "" && host.SameFile(path, w.Settings) && !w.Format().Current(w, events[0]) {
		return fmt.Errorf("%s no longer runs this gate before every tool", path)
	}
	return nil
}
