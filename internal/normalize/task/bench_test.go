package task_test

import (
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

func BenchmarkTasks(b *testing.B) {
	p := gatetest.New(b)
	p.Write("mise.toml", "[tasks]\nlint = 'go vet ./...'\n")
	p.Write("Makefile", strings.Repeat("FLAGS += -tags a\nother: one two\n\tgo build $(FLAGS)\n", 200)+"check:\n\tgo test $(FLAGS) ./...\n")
	for _, command := range []string{"go test ./...", "npm test", "pnpm --filter web test", "mise run lint", "make check", "docker compose ps"} {
		b.Run(command, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				p.Explain(command)
			}
		})
	}
}
