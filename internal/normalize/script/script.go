// Package script finds what code in Python, JavaScript, Perl, Ruby, PHP, awk and AppleScript does
// outside its own process. It never understands a program fully: it follows values far enough to
// see the commands, paths and addresses that the text itself supplies.
package script

import (
	"errors"

	"github.com/caveat-gate/caveat/internal/disk"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A Language is one that the package reads.
type Language string

// The languages. JavaScript includes TypeScript.
const (
	Python      Language = "Python"
	JavaScript  Language = "JavaScript"
	Perl        Language = "Perl"
	Ruby        Language = "Ruby"
	PHP         Language = "PHP"
	Awk         Language = "awk"
	AppleScript Language = "AppleScript"
)

// Code judges code given in the command itself, run with the arguments.
func Code(c *call.Call, language Language, text string, args []string) {
	c.Unseen("", "runs inline "+string(language))
}

// Input judges code that the call reads from its standard input.
func Input(c *call.Call, language Language, args []string) { Code(c, language, c.Stdin, args) }

// File judges the script at a path, run with the arguments.
func File(c *call.Call, language Language, path string, args []string) {
	_, err := files.Load(c, path)
	if errors.Is(err, disk.ErrTooLarge) || errors.Is(err, disk.ErrNotRegular) {
		c.Unreadable("runs " + word.Show(path) + ", which cannot be read")
		return
	}
	c.Unseen(c.Path(path), "runs "+word.Show(path))
}
