package provenance

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A node is a JSON or YAML value, under the name that its parent gives it.
type node struct {
	name string
	text string
	// kids are the elements of a list, or with isMap the members of an object.
	kids  []node
	isMap bool
}

const (
	// maxDepth is deeper than any record. What lies below is not read.
	maxDepth = 32
	// maxYAML bounds the time that its parser takes. A longer result is plain text.
	maxYAML = 256 << 10
)

// parseJSON reads as much as it can, and reports whether that was all, with no name repeated.
func parseJSON(text []byte) (node, bool) {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	n, ok := readJSON(d, 0)
	return n, ok && len(bytes.TrimSpace(text[d.InputOffset():])) == 0
}

func readJSON(d *jsontext.Decoder, depth int) (n node, ok bool) {
	token, err := d.ReadToken()
	if err != nil || depth > maxDepth {
		return n, false
	}
	switch kind := token.Kind(); kind {
	case '"', '0':
		n.text = token.String()
	case '{', '[':
		for n.isMap = kind == '{'; d.PeekKind() != '}' && d.PeekKind() != ']'; {
			name := ""
			if n.isMap {
				if token, err = d.ReadToken(); err != nil {
					return n, false
				}
				name = token.String()
			}
			kid, ok := readJSON(d, depth+1)
			kid.name = name
			if n.kids = append(n.kids, kid); !ok {
				return n, false
			}
		}
		_, err = d.ReadToken()
	}
	return n, err == nil
}

// parseYAML reads one document.
func parseYAML(text string) (node, bool) {
	var document yaml.Node
	if len(text) > maxYAML || strings.Contains(text, "\n---") || strings.Contains(text, "\n...") ||
		yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) != 1 || document.Content[0].Kind == yaml.ScalarNode {
		return node{}, false
	}
	return readYAML(document.Content[0], 0)
}

func readYAML(y *yaml.Node, depth int) (node, bool) {
	n := node{text: y.Value, isMap: y.Kind == yaml.MappingNode}
	if y.Kind == yaml.AliasNode || depth > maxDepth || y.LineComment+y.HeadComment+y.FootComment != "" {
		return n, false
	}
	names := map[string]bool{}
	for rest := y.Content; len(rest) > 0; rest = rest[1:] {
		name := ""
		if n.isMap {
			if name = rest[0].Value; names[name] || rest[0].Kind != yaml.ScalarNode {
				return n, false
			}
			names[name], rest = true, rest[1:]
		}
		kid, ok := readYAML(rest[0], depth+1)
		if kid.name = name; !ok {
			return n, false
		}
		n.kids = append(n.kids, kid)
	}
	return n, true
}

func (n *node) member(name string) *node {
	if at := slices.IndexFunc(n.kids, func(kid node) bool { return kid.name == name }); at >= 0 {
		return &n.kids[at]
	}
	return &node{}
}

// unwrap returns what a tool answered, without MCP's envelope.
func (n *node) unwrap() []node {
	blocks := n.kids
	if n.isMap {
		if blocks = n.member("content").kids; len(n.member("structuredContent").kids) > 0 {
			return []node{*n.member("structuredContent")}
		}
	}
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(block node) bool { return !word.Listed("text image audio", block.member("type").text) }) {
		return []node{*n}
	}
	texts := make([]node, len(blocks))
	for i := range blocks {
		texts[i].text = blocks[i].member("text").text
	}
	return texts
}

// leaves visits each scalar, with the words of the name nearest to it and of the one above that.
func (n *node) leaves(name, above []string, visit func(name, above []string, text string)) {
	if n.name != "" {
		name, above = word.Parts(n.name), name
	}
	if n.text != "" {
		visit(name, above, n.text)
	}
	for i := range n.kids {
		n.kids[i].leaves(name, above, visit)
	}
}

// unpair returns a member in place of an object that only gives one's name and value, as headers are often listed.
func (n *node) unpair() *node {
	if name := n.member("name").text; len(n.kids) == 2 && name != "" && n.member("value").text != "" {
		return &node{name: name, text: n.member("value").text}
	}
	return n
}

// lastOf returns the last word of a name, which says what the field holds, if there is one.
func lastOf(name []string) []string { return name[max(len(name)-1, 0):] }

// flat returns all the text in a tree.
func (n *node) flat() string {
	if len(n.kids) == 0 {
		return n.text
	}
	var out strings.Builder
	n.write(&out)
	return out.String()
}

func (n *node) write(out *strings.Builder) {
	if n.name != "" {
		out.WriteString(n.name + ": ")
	}
	out.WriteString(n.text + "\n")
	for i := range n.kids {
		n.kids[i].write(out)
	}
}
