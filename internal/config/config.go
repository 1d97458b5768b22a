// Package config reads config.toml from caveat's directory.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/caveat-gate/caveat/internal/disk"
)

// maxSize is far above any file of settings.
const maxSize = 1 << 20

// A Config is the user's settings.
type Config struct {
	Profile string `toml:"profile"`
	Posture string `toml:"posture"`
	// Approvers are ssh public keys, each as a line of authorized_keys.
	Approvers []string `toml:"approvers"`
}

// The postures, from the mildest to the strictest.
const (
	Observe     = "observe"
	Warn        = "warn"
	Gate        = "gate"
	DualControl = "dual_control"
	Quarantine  = "quarantine"
)

// Load reads the settings in dir. A missing file gives the defaults. An error names the file.
func Load(dir string) (Config, error) {
	path := filepath.Join(dir, "config.toml")
	defaults := Config{Profile: "developer", Posture: "gate"}
	text, err := disk.Read(path, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return defaults, nil
	} else if err != nil {
		return Config{}, err
	}
	config := defaults
	err = toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF")))).DisallowUnknownFields().Decode(&config)
	var unknown *toml.StrictMissingError
	var invalid *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		return Config{}, fmt.Errorf("%s:%d: %q is not a setting; the settings are profile and posture", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	case errors.As(err, &invalid):
		line, _ := invalid.Position()
		return Config{}, fmt.Errorf("%s:%d: %w", path, line, err)
	case err != nil:
		return Config{}, fmt.Errorf("%s: %w", path, err)
	case config.Profile != defaults.Profile:
		return Config{}, fmt.Errorf("%s: there is no profile %q; use %q", path, config.Profile, defaults.Profile)
	case !slices.Contains([]string{Observe, Warn, Gate, DualControl, Quarantine}, config.Posture):
		return Config{}, fmt.Errorf("%s: there is no posture %q; use %q", path, config.Posture, defaults.Posture)
	}
	return config, nil
}
