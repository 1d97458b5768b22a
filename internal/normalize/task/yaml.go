package task

import (
	"iter"

	"go.yaml.in/yaml/v3"
)

// A node is part of a YAML file. Unlike a table, it keeps its members in order. The zero node is empty.
type node struct{ *yaml.Node }

func parseYAML(text string) (node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return node{}, err
	}
	return resolved(document.Content[0]), nil
}

func resolved(n *yaml.Node) node {
	if n.Kind == yaml.AliasNode {
		return node{n.Alias}
	}
	return node{n}
}

func (n node) is(kind yaml.Kind) bool { return n.Node != nil && n.Kind == kind }

// maxMerged keeps a list of aliases from multiplying the size of a mapping.
const maxMerged = 16

// members yields a mapping's members, after those that it merges with <<.
func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		mappings := []node{n}
		for key, value := range n.ownMembers() {
			if key == "<<" {
				mappings = value.items()
				mappings = append(mappings[:min(len(mappings), maxMerged)], n)
			}
		}
		for _, mapping := range mappings {
			for key, value := range mapping.ownMembers() {
				if key != "<<" && !yield(key, value) {
					return
				}
			}
		}
	}
}

func (n node) ownMembers() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for i := 0; n.is(yaml.MappingNode) && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i].Value, resolved(n.Content[i+1])) {
				return
			}
		}
	}
}

func (n node) get(name string) (found node) {
	for key, value := range n.members() {
		if key == name {
			found = value
		}
	}
	return found
}

// items returns the items of a sequence, or anything else as a list of one.
func (n node) items() []node {
	switch {
	case n.Node == nil:
		return nil
	case n.Kind != yaml.SequenceNode:
		return []node{n}
	}
	items := make([]node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolved(item)
	}
	return items
}

func (n node) text() string {
	if !n.is(yaml.ScalarNode) || n.Tag == "!!null" {
		return ""
	}
	return n.Value
}

func (n node) texts() []string {
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

// textOr returns a scalar's text, or that of a mapping's member, for the short and long forms of a setting.
func (n node) textOr(key string) string { return n.text() + n.get(key).text() }
