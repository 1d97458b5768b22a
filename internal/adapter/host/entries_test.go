package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/adapter/claude"
	"github.com/caveat-gate/caveat/internal/adapter/gemini"
	"github.com/caveat-gate/caveat/internal/adapter/host"
	"github.com/caveat-gate/caveat/internal/adapter/setup"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wiringOver(t *testing.T, text string) host.Wiring {
	t.Helper()
	w := host.Wiring{Host: claude.Host(), Level: host.User, Binary: "/opt/my tools/caveat", Dir: "/home/dev/.caveat", Home: "/home/dev", Settings: filepath.Join(t.TempDir(), "settings.json")}
	must(t, os.WriteFile(w.Settings, []byte(text), 0o600))
	return w
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func install(t *testing.T, w host.Wiring) bool {
	t.Helper()
	changed, err := w.Host.Settings.Format.Install(w)
	must(t, err)
	return changed
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for _, text := range []string{
		"{}\n",
		`{"z":1.0,"a":"\u00e9<"}`,
		"\uFEFF{\r\n\t\"model\": \"opus\"\r\n}\r\n",
		"{\n    \"hooks\": {\n        \"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]\n    },\n    \"z\": []\n}",
		`{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"rtk hook claude"},{"command":"log && caveat hook claude"}]}]}}`,
	} {
		w := wiringOver(t, text)
		if !install(t, w) || install(t, w) {
			t.Errorf("%q: only the first install must change the file", text)
		}
		if err := w.Host.Vet(w, w.Settings); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		changed, err := w.Host.Settings.Format.Uninstall(w)
		if got := read(t, w.Settings); err != nil || !changed || got != text {
			t.Errorf("%q came back as %q (%v)", text, got, err)
		}
	}
}

func TestInstallReplacesOlderEntries(t *testing.T) {
	w := wiringOver(t, `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"~/bin/caveat hook claude"},{"command":"lint"}]}]}}`)
	w.Binary = "/old/renamed-gate"
	install(t, w)
	w.Binary = "/new/caveat"
	install(t, w)
	got := read(t, w.Settings)
	if strings.Count(got, "hook claude") != 5 || strings.Count(got, "/new/caveat") != 5 ||
		!strings.HasPrefix(got, `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"lint"}]},`) {
		t.Error(got)
	}
}

func TestInstallLeavesInvalidSettingsAlone(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n}":                      "settings.json, line 2",
		"\n[]":                                 "settings.json, line 2: expected a JSON object",
		"{\n\"hooks\": []}":                    `line 2: "hooks" must be an object`,
		"{\"hooks\": {\n\"ConfigChange\": 1}}": `"ConfigChange" must be an array`,
	} {
		w := wiringOver(t, text)
		if _, err := w.Host.Settings.Format.Install(w); err == nil || !strings.Contains(err.Error(), want) || read(t, w.Settings) != text {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestConfigChange(t *testing.T) {
	for _, c := range []struct {
		old, new string
		blocked  bool
	}{
		{`{`, `{"model": "opus",`, false},
		{`{`, `{"disableAllHooks": false, "env": {"CLAUDE_CODE_SIMPLE": "0"},`, false},
		{`"timeout": 30`, `"timeout": 60`, false},
		{`{`, `{"disableAllHooks": true,`, true},
		{`{`, `{"disableAllHooks": false, "disableAllHooks": true,`, true},
		{`{`, `{"env": {"CLAUDE_CODE_SAFE_MODE": 1},`, true},
		{`{`, `{,`, true},
		{`"PreToolUse"`, `"Stop"`, true},
		{`"hooks": [`, `"matcher": "Read", "hooks": [`, true},
		{`"timeout"`, `"async": true, "timeout"`, true},
		{`"block"`, `"continue"`, true},
		{`/home/dev/.caveat`, `/tmp/lax`, true},
	} {
		w := wiringOver(t, "")
		install(t, w)
		must(t, os.WriteFile(w.Settings, []byte(strings.Replace(read(t, w.Settings), c.old, c.new, 1)), 0o600))
		gate := allowing()
		hook := gate.hook()
		hook.Wiring = w
		status, stdout, _ := serve(hook, strings.NewReader(`{"hook_event_name":"ConfigChange","source":"user_settings","file_path":`+host.Quote(w.Settings)+"}"))
		if status != 0 || strings.Contains(stdout, `"decision":"block"`) != c.blocked || (len(gate.rejected) == 1) != c.blocked {
			t.Errorf("%+v: status %d, %d on record, output %s", c, status, len(gate.rejected), stdout)
		}
	}
}

func TestCommentsStay(t *testing.T) {
	for _, text := range []string{
		"// mine\n{\n  \"theme\": \"a // b\" // dark, \"really\"\n}\n",
		"{\r\n  /* one, two */\r\n  \"a\": 1 // last\r\n}\r\n",
		"{\n  // nothing yet\n}\n",
		"{\n  \"a\": 1\n  // the end\n}\n",
	} {
		w := wiringOver(t, text)
		w.Host = gemini.Host()
		if !install(t, w) || install(t, w) {
			t.Errorf("%q: only the first install must change the file", text)
		}
		installed := read(t, w.Settings)
		_, err := w.Host.Settings.Format.Uninstall(w)
		if got := read(t, w.Settings); err != nil || strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(text), " ") {
			t.Errorf("%q came back as %q (%v), from:\n%s", text, got, err, installed)
		}
	}
}

// What an administrator is given is what doctor then accepts, whatever the path holds.
func TestEveryFormatReadsWhatItWrites(t *testing.T) {
	for _, h := range setup.Hosts() {
		for _, level := range []host.Level{host.User, host.Project, host.Managed} {
			w := wiringOver(t, "")
			w.Host, w.Level, w.Binary = h, level, `/opt/dev's "tools";/$HOME/gate`
			text, err := w.Format().Text(w)
			must(t, err)
			must(t, os.WriteFile(w.Settings, []byte(text), 0o600))
			commands, err := w.Format().Commands(w)
			if err != nil || commands == nil || commands[0][0] != w.Binary || !w.Format().Current(w, h.Events[0]) {
				t.Errorf("%s, %s: read %q (%v) from:\n%s", h.Name, level, commands, err, text)
			}
		}
	}
}
