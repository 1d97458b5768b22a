package pack

import (
	"os"
	"strings"
	"testing"
)

func TestIndexIsFresh(t *testing.T) {
	want, wantServices, err := Index(os.DirFS("builtin"))
	if err != nil {
		t.Fatal(err)
	}
	if index != want || services != wantServices {
		t.Error("index.txt is stale; run go generate ./internal/normalize/pack")
	}
}

func TestEveryNameLoadsFromOnePack(t *testing.T) {
	library := NewLibrary("")
	owners := map[string]string{}
	for line := range strings.Lines(index) {
		path, names, _ := strings.Cut(line, ":")
		names, _, _ = strings.Cut(strings.TrimSuffix(names, ";\n"), "\t")
		for name := range strings.FieldsSeq(names) {
			if owner, taken := owners[name]; taken {
				t.Errorf("%s is in both %s and %s", name, owner, path)
			}
			owners[name] = path
			name = strings.Replace(name, "*", "anything", 1)
			if p, err := library.loadBuiltin(programs, name, 0); p == nil || !covers(p.Names, name) {
				t.Errorf("%s: %s does not load: %v", path, name, err)
			}
		}
	}
}

func BenchmarkFirstLoad(b *testing.B) {
	for _, name := range []string{"ls", "grep", "aws", "kubectl", "gh", "unlisted"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				NewLibrary("").Handler(name)
			}
		})
	}
}
