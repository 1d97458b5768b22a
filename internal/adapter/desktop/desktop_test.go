package desktop

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const hostile = `-u "$(x)" <a href="y">&</a>\074` + "\x1b[2J"

func TestTextStaysText(t *testing.T) {
	linux, mac := command("linux", "title", hostile), command("darwin", "title", hostile)
	if body := linux[len(linux)-1]; linux[len(linux)-3] != "--" || strings.ContainsAny(body, "<>\x1b") || !strings.Contains(body, `&amp;&lt;/a&gt;\\074`) {
		t.Errorf("%q", linux)
	}
	if at := slices.Index(mac, "--"); strings.Contains(strings.Join(mac[:at], " "), "href") || !strings.Contains(mac[at+2], `<a href="y">`) {
		t.Errorf("%q", mac)
	}
}

func TestNotifierIsNeitherAwaitedNorTheProjects(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS has its notifier at a fixed path")
	}
	bin, project := t.TempDir(), t.TempDir()
	// The notifier ends only once the test, which must not be waiting for it, has removed its file.
	script := "#!/bin/sh\necho \"$3\" >>" + bin + "/shown\nwhile [ -e " + bin + "/shown ]; do /bin/sleep 0.05; done\n"
	if err := os.WriteFile(filepath.Join(bin, "notify-send"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("DISPLAY", ":0")
	Notify("from the project", "", bin)
	Notify("from the system", "", project)
	var shown []byte
	for deadline := time.Now().Add(time.Minute); len(shown) == 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		shown, _ = os.ReadFile(filepath.Join(bin, "shown"))
	}
	if string(shown) != "from the system\n" {
		t.Errorf("shown: %q", shown)
	}
}
