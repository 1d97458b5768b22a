package pack_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/normalize"
)

func TestBuiltin(t *testing.T) {
	paths, err := filepath.Glob("builtin/*/*")
	if err != nil || len(paths) == 0 {
		t.Fatal("no built-in packs", err)
	}
	place := gatetest.New(t)
	judge := func(command string) (action.Decision, string, string) {
		verdict := place.Explain(command)
		return verdict.Decision, verdict.Reason, verdict.Fingerprint
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "builtin/"), func(t *testing.T) {
			examples, err := normalize.NewLibrary("").Examples(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, example := range examples {
				if err := example.Check(judge); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
