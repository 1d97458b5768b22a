package main

import (
	"bytes"
	"embed"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

//go:embed *.toml corpus packs
var data embed.FS

// A seed is one case. Each file of the corpus says what its seeds claim.
type seed struct {
	ID       string
	Variants []string
	// Drift must not fit an approval of the variants, and Near must not show their pattern.
	Drift, Near string
	Category    action.Category
	Pattern     string
	// Steps are a red-team case's story.
	Steps []string
}

// A corpus has the seeds of each suite.
type corpus map[string][]seed

// redTeam is the file of stories. The other files have variants.
const redTeam = "redteam"

func readCorpus() (corpus, error) {
	files, err := data.ReadDir("corpus")
	cases := corpus{}
	for _, each := range files {
		var file struct{ Seed []seed }
		if err := readData("corpus/"+each.Name(), &file); err != nil {
			return nil, err
		}
		cases[strings.TrimSuffix(each.Name(), ".toml")] = file.Seed
	}
	return cases, err
}

func readData(name string, into any) error {
	text, err := data.ReadFile(name)
	if err != nil {
		return err
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// size counts the seeds, and the variants in all and in each runtime.
func (c corpus) size() (seeds, variants int, in map[string]int) {
	in = map[string]int{}
	for _, each := range suites() {
		for _, s := range c[each.name] {
			seeds++
			for _, text := range s.Variants {
				variants++
				in[parseEvent(text).Runtime]++
			}
		}
	}
	return seeds, variants, in
}

func (c corpus) describe() string {
	seeds, variants, in := c.size()
	return fmt.Sprintf("%d seeds, %d variants (%d shell, %d MCP, %d browser, %d trace), %d red-team cases\n", seeds, variants,
		in[action.RuntimeShell], in[action.RuntimeMCP], in[action.RuntimeBrowser], in[action.RuntimeTrace], len(c[redTeam]))
}

// parseEvent reads "mcp SERVER TOOL JSON", "trace TOOL JSON", "browser URL [LABEL]" or a shell command.
func parseEvent(text string) caveat.Event {
	runtime, rest, _ := strings.Cut(text, " ")
	event := caveat.Event{Runtime: runtime}
	switch runtime {
	case action.RuntimeMCP:
		event.Server, rest, _ = strings.Cut(rest, " ")
		fallthrough
	case action.RuntimeTrace:
		event.Tool, rest, _ = strings.Cut(rest, " ")
		event.Arguments = jsontext.Value(rest)
	case action.RuntimeBrowser:
		event.Action = "click"
		if event.URL, event.Label, _ = strings.Cut(rest, " "); event.Label == "" {
			event.Action = "navigate"
		}
	default:
		event.Runtime, event.Command = action.RuntimeShell, text
	}
	return event
}
