package script

import (
	"embed"
	"strings"
	"sync"
)

// A library says what a language's well-known functions do. Each line of its file reads
//
//	[property] ROLE[>TYPE]: NAME...
//
// The role is what the function does; calls.go says where each is carried out. The type names
// the result, so that its own members can be listed as TYPE.member. A property needs no call.
// A name that starts with a dot is a method of any value. The role "alias" gives a module the
// name after the > instead. A name that ends in ".*" stands for all under it; see services.go.
type library map[string]libraryEntry

type libraryEntry struct {
	role, result string
	property     bool
}

// pathType is the type of a path that has methods, as in Python's pathlib.
const pathType = "Path"

//go:embed library
var libraryFiles embed.FS

var libraries sync.Map // by Language

func libraryOf(language Language) library {
	if known, ok := libraries.Load(language); ok {
		return known.(library)
	}
	text, _ := libraryFiles.ReadFile("library/" + strings.ToLower(string(language)) + ".txt") // every language has one
	names := make(library, len(text)/16)
	for line := range strings.Lines(string(text)) {
		head, list, found := strings.Cut(line, ": ")
		if !found || line[0] == '#' {
			continue
		}
		var entry libraryEntry
		head, entry.property = strings.CutPrefix(head, "property ")
		entry.role, entry.result, _ = strings.Cut(head, ">")
		for name := range strings.FieldsSeq(list) {
			names[name] = entry
		}
	}
	libraries.Store(language, names)
	return names
}

func (l library) has(name string) bool {
	role := l[name].role
	return role != "" && role != "alias"
}
