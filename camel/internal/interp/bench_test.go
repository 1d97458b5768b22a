package interp

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var plansDir = flag.String("plans", "", "a folder of *.plan files for BenchmarkPlans")

// BenchmarkPlans times checking and running each plan that calls no tool:
//
//	go test ./camel/internal/interp -run '^$' -bench . -args -plans DIR
func BenchmarkPlans(b *testing.B) {
	if *plansDir == "" {
		b.Skip("give -plans DIR")
	}
	for _, path := range check(filepath.Glob(filepath.Join(*plansDir, "*.plan"))) {
		source := string(check(os.ReadFile(path)))
		for _, strict := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/strict=%t", filepath.Base(path), strict), func(b *testing.B) {
				if _, err := newWorld(b, Config{}, "0").Check(source); err != nil && strings.Contains(err.Error(), "NameError") {
					b.Skip("it needs tools")
				}
				for b.Loop() {
					newWorld(b, Config{Strict: strict}, "0").eval(source)
				}
			})
		}
	}
}

// BenchmarkLabelCheck shows that a check does not depend on the value's history.
func BenchmarkLabelCheck(b *testing.B) {
	for _, steps := range []int{1, 1_000_000} {
		b.Run(fmt.Sprint("steps=", steps), func(b *testing.B) {
			v := newWorld(b, Config{}, "1").eval(fmt.Sprintf("x = secret()\nfor i in range(%d):\n  x = x + i\nx", steps))
			for b.Loop() {
				if v.Deep().Trusted() {
					b.Fatal("the label is lost")
				}
			}
		})
	}
}
