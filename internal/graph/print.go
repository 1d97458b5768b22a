package graph

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/caveat-gate/caveat/action"
)

// WriteText prints the table and the notes.
func (g *Graph) WriteText(out io.Writer) error {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s\n\n", action.Printable(g.Title))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if len(g.Rows) == 0 {
		text.WriteString("Nothing on record matches.\n")
	} else {
		for _, row := range append([][]string{g.Columns}, g.Rows...) {
			cells := make([]string, len(row))
			for i := range row {
				cells[i] = action.Printable(row[i])
			}
			fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
	}
	_ = table.Flush() // it writes to memory
	for i, note := range g.Notes {
		if i == 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintln(&text, action.Printable(note))
	}
	_, err := text.WriteTo(out)
	return err
}

// WriteDOT prints the drawing for Graphviz.
func (g *Graph) WriteDOT(out io.Writer) error {
	// Graphviz reads entities and backslashes in a label.
	quote := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(action.Printable(text)) + `"`
	}
	colours := map[action.Decision]string{"": "gray40", action.Warn: "goldenrod", action.Ask: "darkorange2", action.Block: "firebrick"}
	var text bytes.Buffer
	fmt.Fprintf(&text, "digraph exposure {\n\tlabel=%s; labelloc=t; rankdir=LR\n\tnode [shape=box, style=rounded]\n", quote(g.Title))
	number := map[string]int{}
	for i, node := range g.Nodes {
		number[node.ID] = i
		fmt.Fprintf(&text, "\tn%d [label=%s + \"\\n\" + %s, color=%q]\n", i, quote(string(node.Kind)), quote(node.Label), colours[node.Level])
	}
	for _, edge := range g.Edges {
		fmt.Fprintf(&text, "\tn%d -> n%d [label=%s, color=%q]\n", number[edge.From], number[edge.To], quote(fmt.Sprint(edge.Label, " ", edge.Count)), colours[edge.Level])
	}
	text.WriteString("}\n")
	_, err := text.WriteTo(out)
	return err
}
