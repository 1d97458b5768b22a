package provenance

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// recordsIn reads a result whose text is wholly in one layout of records. Anything doubtful stays text, such as
// a repeated field, which is what text that imitates a field leaves. Tables and lists count only in what the user owns.
func recordsIn(result node, owned bool) *node {
	text := strings.TrimPrefix(result.text, "\uFEFF")
	if text == "" {
		return &result
	}
	layouts := []func(string) (node, bool){parseJSONLines, parsePython}
	if start := strings.TrimSpace(text); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		if layouts = append(layouts, parseMail); owned {
			layouts = append(layouts, parseMailboxes, parseTable)
		}
		layouts = append(layouts, parseYAML)
	}
	for _, parse := range layouts {
		if tree, ok := parse(text); ok {
			return &tree
		}
	}
	return &result
}

// parseJSONLines reads one JSON list or object, or an object on each line.
func parseJSONLines(text string) (all node, ok bool) {
	if tree, ok := parseJSON([]byte(text)); ok {
		return tree, tree.text == ""
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		kid, ok := parseJSON([]byte(line))
		if !ok || !kid.isMap {
			return all, false
		}
		all.kids = append(all.kids, kid)
	}
	return all, true
}

// parseMail reads headers, one of them From, then an empty line and a body.
func parseMail(text string) (node, bool) {
	head, body, found := strings.Cut(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"), "\n\n")
	mail, names := node{isMap: true}, map[string]bool{"body": true}
	for line := range strings.SplitSeq(head, "\n") {
		name, text, isHeader := strings.Cut(line, ":")
		if name = lower(name); !isHeader || names[name] || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz- ") != "" || name != strings.Trim(name, "- ") {
			return mail, false
		}
		names[name], mail.kids = true, append(mail.kids, node{name: name, text: strings.TrimSpace(text)})
	}
	mail.kids = append(mail.kids, node{name: "body", text: body})
	// In a list of mails, the later ones would pass for what the first one's sender wrote, and so may be told.
	return mail, found && names["from"] && !strings.Contains(lower("\n"+body), "\nfrom:")
}

// parseMailboxes reads lines in which every address ends its line as in Name <address>, and nothing is called a note.
func parseMailboxes(text string) (all node, ok bool) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " .\r\n")
		start := strings.LastIndexAny(line, "<(")
		closed := start >= 0 && strings.ContainsAny(line[len(line)-1:], ">)") && strings.Contains(line[start:], "@")
		if closed {
			all.kids = append(all.kids, node{name: "email", text: line[start+1 : len(line)-1]})
			line = line[:start]
		}
		if strings.Contains(line, "@") || listed("prose", word.Parts(line)...) {
			return all, false
		}
		all.kids = append(all.kids, node{name: "text", text: line})
	}
	return all, all.member("email").text != ""
}

// parseTable reads Markdown, CSV or TSV whose rows are all as wide as its heading.
func parseTable(text string) (table node, ok bool) {
	text = strings.TrimSpace(text)
	heading, _, _ := strings.Cut(text, "\n")
	at := strings.IndexAny(heading, "|\t,")
	if at < 0 || strings.ContainsAny(heading, ":@") {
		return table, false
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = rune(heading[at])
	rows, err := reader.ReadAll()
	if err != nil {
		return table, false
	}
	for _, cells := range rows[1:] {
		row := node{isMap: true}
		for i, cell := range cells {
			row.kids = append(row.kids, node{name: "_" + rows[0][i], text: strings.TrimSpace(cell)})
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-: ") != "" }) {
			table.kids = append(table.kids, row)
		}
	}
	return table, len(table.kids) > 0
}
