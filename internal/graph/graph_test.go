package graph

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/receipt"
)

// The questions are tested on both stores, in package archivetest.

func TestHostileTextStaysText(t *testing.T) {
	g := newGraph("a\x1b[2J", "Column")
	g.row("b\tc\n")
	g.pen(1, action.Ask).node(Destination, `"]; evil -> x [label="\N&lt;`)
	var text, dot bytes.Buffer
	if err := errors.Join(g.WriteText(&text), g.WriteDOT(&dot)); err != nil || strings.ContainsAny(text.String(), "\x1b\t") || strings.Count(text.String(), "\n") != 4 {
		t.Errorf("got %q, %v", &text, err)
	}
	if !strings.Contains(dot.String(), `"\"]; evil -> x [label=\"\\N&amp;lt;"`) {
		t.Errorf("got %s", &dot)
	}
	if _, err := exec.LookPath("dot"); err == nil {
		graphviz := exec.Command("dot", "-Tplain")
		graphviz.Stdin = &dot
		if plain, err := graphviz.Output(); err != nil || bytes.Count(plain, []byte("\nnode ")) != 1 {
			t.Errorf("Graphviz reads %s, %v", plain, err)
		}
	}
}

func TestTheMappingIsWhole(t *testing.T) {
	entries := []string{"incident " + receipt.Lost, "incident " + receipt.Rewritten, "incident " + receipt.Rollback}
	for _, class := range receipt.Reportable() {
		entries = append(entries, "incident "+class)
	}
	for _, category := range action.Categories()[3:] {
		entries = append(entries, "held "+string(category))
	}
	for _, entry := range entries {
		if lookUp(entry) == "" {
			t.Errorf("%s maps to nothing", entry)
		}
	}
	for line := range strings.Lines(mapping) {
		if _, risks, found := strings.Cut(line, ": "); found && !strings.HasPrefix(line, "risk ") {
			for risk := range strings.FieldsSeq(risks) {
				if lookUp("risk "+risk) == "" {
					t.Errorf("%s has no name", risk)
				}
			}
		}
	}
}
