//go:build e2e

package cpython

import (
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

//go:embed testdata/grammar.txt
var grammar string

// generator expands the grammar into programs that only compute.
type generator struct {
	*rand.Rand
	rules  map[string][]string
	symbol *regexp.Regexp
}

func newGenerator(seed uint64) *generator {
	g := &generator{rand.New(rand.NewPCG(seed, 0)), map[string][]string{}, regexp.MustCompile(`\$[A-Za-z]+`)}
	for line := range strings.Lines(grammar) {
		if name, choices, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " = "); ok && line[0] != '#' {
			g.rules["$"+name] = append(g.rules["$"+name], strings.Split(choices, " ¦ ")...)
		}
	}
	return g
}

func (g *generator) program() string { return g.expand("$program", 2+g.IntN(4)) }

func (g *generator) expand(text string, depth int) string {
	return g.symbol.ReplaceAllStringFunc(strings.ReplaceAll(text, "⏎", "\n"), func(symbol string) string {
		switch symbol {
		case "$anyfloat":
			return "float('" + strconv.FormatFloat(math.Float64frombits(g.Uint64()), 'g', -1, 64) + "')"
		case "$decimal":
			return fmt.Sprintf("%.*f", 1+g.IntN(5), g.Float64()*math.Pow10(g.IntN(7)))
		case "$anyint":
			return fmt.Sprint("(", int64(g.Uint64())>>g.IntN(64), ")")
		case "$body":
			return indent(g.expand("$Statement\n$Statement", depth-1))
		}
		if leaves := g.rules[strings.ToLower(symbol)]; depth <= 0 && leaves != nil {
			return g.expand(leaves[g.IntN(len(leaves))], 0)
		}
		choices := g.rules[symbol]
		if choices == nil {
			panic("no rule for " + symbol)
		}
		return g.expand(choices[g.IntN(len(choices))], depth-1)
	})
}
