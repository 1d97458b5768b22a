package jsonedit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Append adds a value to the end of an array, or under a name to an object, laid out like its neighbours.
func (d *Document) Append(parent *Node, name string, value any) error {
	unit, outer := d.indentUnit(), d.indentAt(parent.from)
	inner, newline := outer+unit, "\n"
	if bytes.Contains(d.text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(parent.children) > 0 && d.startsLine(parent.children[0].from) {
		inner = d.indentAt(parent.children[0].from)
	}
	options, colon := []json.Options{jsontext.WithIndentPrefix(inner), jsontext.WithIndent(unit)}, ": "
	if d.oneLine() {
		options, colon, inner, outer, newline = nil, ":", "", "", ""
	}
	encoded, err := json.Marshal(value, options...)
	if err != nil {
		return err
	}
	item := strings.ReplaceAll(string(encoded), "\n", newline)
	if parent.Kind() == '{' {
		quoted, err := jsontext.AppendQuote(nil, name)
		if err != nil {
			return err
		}
		item = string(quoted) + colon + item
	}
	if len(parent.children) == 0 {
		if d.commented(parent.start, parent.end) {
			return d.splice(parent.start+1, parent.start+1, newline+inner+item)
		}
		return d.splice(parent.start+1, parent.end-1, newline+inner+item+newline+outer)
	}
	// A comment on the last item's line stays on it, and not on the new one's.
	end := parent.children[len(parent.children)-1].end
	if rest := bytes.IndexAny(d.bare[end:parent.end], "\r\n"); rest > 0 && d.commented(end, end+rest) {
		return d.splice(end, end+rest, ","+string(d.text[end:end+rest])+newline+inner+item)
	}
	return d.splice(end, end, ","+newline+inner+item)
}

// Remove takes a node out of its parent. It exactly undoes an Append to a parent that was not empty.
func (d *Document) Remove(n *Node) error {
	siblings := n.Parent.children
	from, to := n.Parent.start+1, n.Parent.end-1
	if at := slices.Index(siblings, n); at > 0 {
		from, to = siblings[at-1].end, n.end
	} else if len(siblings) > 1 {
		from, to = n.from, siblings[1].from
	}
	// Comments around the node stay, with their line breaks. Only the comma goes.
	var kept []byte
	for _, gap := range [...][2]int{{from, n.from}, {n.end, to}} {
		for at := gap[0]; at < gap[1] && d.commented(gap[0], gap[1]); at++ {
			if d.bare[at] != ',' {
				kept = append(kept, d.text[at])
			}
		}
	}
	if ended := bytes.TrimRight(kept, " \t\r\n"); to == n.end && bytes.IndexAny(d.text[to:], "\r\n") == 0 {
		kept = ended
	}
	return d.splice(from, to, string(kept))
}

func (d *Document) splice(from, to int, text string) error {
	edited, err := d.syntax.Parse(slices.Concat(d.text[:from], []byte(text), d.text[to:]))
	if err == nil {
		*d = *edited
	}
	return err
}

// oneLine reports whether the document has content and no line breaks in it.
func (d *Document) oneLine() bool {
	return len(d.Root.children) > 0 && !bytes.Contains(d.Root.raw, []byte("\n"))
}

// indentUnit returns one level of the document's indentation.
func (d *Document) indentUnit() string {
	if len(d.Root.children) > 0 && d.startsLine(d.Root.children[0].from) {
		return d.indentAt(d.Root.children[0].from)
	}
	return "  "
}

func (d *Document) lineUpTo(offset int) []byte {
	return d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1 : offset]
}

func (d *Document) indentAt(offset int) string {
	line := d.lineUpTo(offset)
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (d *Document) startsLine(offset int) bool {
	return len(d.indentAt(offset)) == len(d.lineUpTo(offset))
}
