package opencode

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/jsonedit"
	"github.com/caveat-gate/caveat/internal/disk"
)

//go:embed plugin.js
var source string

// pin starts the line of the plugin that holds the hook's command.
const pin = "\nconst command = "

// maxPlugin is far above the plugin's size.
const maxPlugin = 1 << 20

// plugin is the format of a file that is caveat's alone.
type plugin struct{}

func (plugin) Text(w host.Wiring) (string, error) {
	args, err := json.Marshal(w.Args(host.Event{}))
	if err != nil {
		return "", fmt.Errorf("the plugin cannot hold the hook's command: %w", err)
	}
	head, rest, _ := strings.Cut(source, pin)
	_, tail, _ := strings.Cut(rest, ";\n")
	return head + pin + string(args) + ";\n" + tail, nil
}

func (plugin) Commands(w host.Wiring) ([][]string, error) {
	text, err := disk.Read(w.Settings, maxPlugin)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, rest, _ := strings.Cut(string(text), pin)
	line, _, _ := strings.Cut(rest, "\n")
	var args []string
	if json.Unmarshal([]byte(strings.TrimRight(line, ";\r")), &args) != nil || len(args) < 3 || args[1] != "hook" {
		return nil, fmt.Errorf("%s is not the plugin that caveat writes", w.Settings)
	}
	return [][]string{args}, nil
}

func (p plugin) Current(w host.Wiring, _ host.Event) bool {
	wanted, err := p.Text(w)
	text, _ := disk.Read(w.Settings, maxPlugin)
	return err == nil && strings.ReplaceAll(string(text), "\r\n", "\n") == wanted
}

func (p plugin) Install(w host.Wiring) (bool, error) {
	if _, err := p.Commands(w); err != nil || p.Current(w, host.Event{}) {
		return false, err
	}
	text, err := p.Text(w)
	if err != nil {
		return false, err
	}
	return true, jsonedit.Replace(w.Settings, []byte(text))
}

func (p plugin) Uninstall(w host.Wiring) (bool, error) {
	if commands, err := p.Commands(w); commands == nil {
		return false, err
	}
	return true, os.Remove(w.Settings)
}
