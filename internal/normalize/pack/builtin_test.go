package pack_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/normalize"
)

func TestBuiltin(t *testing.T) {
	paths, err := filepath.Glob("builtin/*/*")
	if err != nil || len(paths) == 0 {
		t.Fatal("no built-in packs", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "builtin/"), func(t *testing.T) {
			if _, err := normalize.NewLibrary("").Examples(path); err != nil {
				t.Fatal(err)
			}
		})
	}
}
