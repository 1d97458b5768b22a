package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoad(t *testing.T) {
	for text, fault := range map[string]string{
		"": "",
		"\uFEFF# mine\r\nprofile = \"developer\"\r\n": "",
		"\nprofil = \"developer\"":                    `config.toml:2: "profil" is not a setting`,
		"profile = developer":                         "config.toml:1:",
		"posture = \"off\"":                           `config.toml: there is no posture "off"`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%q: got %v, want %q", text, err, fault)
		}
	}
}
