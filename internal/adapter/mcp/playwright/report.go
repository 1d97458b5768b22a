package playwright

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
	"github.com/caveat-gate/caveat/internal/disk"
)

// maxSnapshot is many times what a model could read.
const maxSnapshot = 16 << 20

// A report is what a result says of the page.
type report struct {
	url, dialog string
	// tree is a snapshot in the result itself, and file the path of one that was saved instead.
	tree, file string
}

// readReport reads a result's Markdown. The last section of each name counts, since those about the
// page come after any that repeat the call.
func readReport(texts []string) (r report) {
	if len(texts) == 0 {
		return r
	}
	var tab string
	for section := range strings.SplitSeq("\n"+texts[0], "\n### ") {
		title, body, _ := strings.Cut(section, "\n")
		switch {
		case title == "Page" || title == "Page state":
			r.url = between(body, "- Page URL: ", "\n")
			// Older servers have the snapshot here.
			r.tree, r.file = between(body, "\n```yaml\n", "\n```"), ""
		case title == "Snapshot" || strings.HasPrefix(title, "Snapshot r"):
			if r.tree, r.file = between(body, "```yaml\n", "\n```"), ""; strings.HasPrefix(body, "- [Snapshot](") {
				line, _, _ := strings.Cut(body, "\n")
				r.file = strings.TrimSuffix(strings.TrimPrefix(line, "- [Snapshot]("), ")")
			}
		case title == "Open tabs":
			line := between(body, ": (current) [", "\n")
			tab = strings.TrimSuffix(line[strings.LastIndex(line, "](")+1:], ")")
		case title == "Modal state":
			r.dialog = between(body, `dialog with message "`, `"]: can be handled`)
		}
	}
	r.url = cmp.Or(r.url, strings.TrimPrefix(tab, "("))
	return r
}

// between returns what follows the first opening, up to closing or the end.
func between(text, opening, closing string) string {
	_, text, _ = strings.Cut(text, opening)
	text, _, _ = strings.Cut(text, closing)
	return text
}

// snapshotIn returns the snapshot that a report holds or names. shown says that one was taken, even if it cannot be read.
func (b *Browser) snapshotIn(r *report, since time.Time) (nodes snapshot, shown bool) {
	if r.file == "" {
		return parseSnapshot(r.tree), r.tree != ""
	}
	for _, dir := range b.dirs {
		path := r.file
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if text := readFresh(path, since); text != "" {
			return parseSnapshot(text), true
		}
	}
	return nil, true
}

// readFresh reads a file only if it was written during the call. An older one is not the server's, and may be the agent's.
func readFresh(path string, since time.Time) string {
	// A file's time comes from a coarser clock.
	const slack = 20 * time.Millisecond
	file, size, err := disk.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || size > maxSnapshot || info.ModTime().Before(since.Add(-slack)) {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, size))
	return string(text)
}

// NoteRoots takes a client's response. If that lists roots, the server saves its snapshots under the first.
func (b *Browser) NoteRoots(result jsontext.Value) {
	roots := wire.Elements(wire.Get(result, "roots"))
	if len(roots) == 0 {
		return
	}
	if root, err := url.Parse(wire.Text(wire.Get(roots[0], "uri"))); err == nil && root.Scheme == "file" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.dirs = slices.Compact([]string{root.Path, b.dirs[len(b.dirs)-1]})
	}
}
