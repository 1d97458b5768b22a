// Package console holds the web console: static files that need no build step and load nothing from elsewhere.
//
// In static/js, main.js starts it, pages/ has a file for each page, and parts/ has what pages share.
// Only dom.js makes elements, and it makes every string a text node.
package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
)

//go:embed static
var embedded embed.FS

// Files returns the console, with index.html at its root.
func Files() fs.FS {
	files, _ := fs.Sub(embedded, "static") // only a malformed name fails
	return files
}

// Version returns a digest of all the files.
func Version() string {
	digest := sha256.New()
	_ = fs.WalkDir(embedded, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := embedded.ReadFile(name) // a directory has none
		fmt.Fprintf(digest, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%.12x", digest.Sum(nil))
}
