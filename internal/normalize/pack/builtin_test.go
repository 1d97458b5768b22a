package pack_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/normalize"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

func TestBuiltin(t *testing.T) {
	paths, err := filepath.Glob("builtin/*/*")
	if err != nil || len(paths) == 0 {
		t.Fatal("no built-in packs", err)
	}
	place := gatetest.New(t)
	judge := func(event action.Event) (action.Decision, string, string, string) {
		event.Cwd = place.Project
		verdict := place.Gate.Explain(event)
		if verdict.Err != nil {
			t.Errorf("%+v: %v", event, verdict.Err)
		}
		return verdict.Decision, verdict.Reason, verdict.Fingerprint, verdict.EffectKey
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

// Whatever a pack says about its options, a held command never shares a fingerprint with itself plus
// something more, and no shuffle of its words upsets the engine.
func TestHeldExamplesStayApart(t *testing.T) {
	paths, _ := filepath.Glob("builtin/*/*")
	place, library := gatetest.New(t), normalize.NewLibrary("")
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range paths {
		examples, _ := library.Examples(path)
		for _, example := range examples {
			command := example.Commands[0]
			if example.Want != "ask" || pack.Event(command).Command == "" || strings.ContainsAny(command, "\n#;&|<>()") {
				continue
			}
			place.Differ(command, command+" extra", command+" --some-future-flag", command+" --some-future-flag=1")
			words := strings.Fields(command)
			random.Shuffle(len(words)-1, func(i, j int) { words[i+1], words[j+1] = words[j+1], words[i+1] })
			place.Explain(strings.Join(words[:1+random.IntN(len(words))], " "))
		}
	}
}
