package normalize_test

import (
	"os"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

// Each file has one command to a line, and a blank line between groups.
func TestFingerprintGroups(t *testing.T) {
	p := gatetest.New(t)
	for name, check := range map[string]func(...string){"same": p.Same, "differ": p.Differ} {
		text, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		for group := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			check(strings.Split(group, "\n")...)
		}
	}
}
