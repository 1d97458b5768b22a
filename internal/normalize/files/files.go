// Package files judges what a call does to files, by what could be lost or exposed.
// Every path argument is a word, as the program was given it.
package files

import "github.com/caveat-gate/caveat/internal/normalize/call"

// Read records that the call reads a file's content, and returns it as a hole, or as text if the event wrote it.
func Read(c *call.Call, path string) string { return "" }

// Search is Read for a file or everything under a directory, as grep -r and tar read.
func Search(c *call.Call, path string) string { return "" }

// Send binds the content of a file or directory that leaves the machine, and returns it as a hole.
// The caller records where it goes. If it holds credentials, Send records that too.
func Send(c *call.Call, path string) string { return "" }

// Load returns the text of a file that supplies instructions, such as a script or a manifest, and
// binds its digest. A file that the event wrote may have holes. The error is fs.ErrNotExist for
// a missing file.
func Load(c *call.Call, path string) (string, error) { return "", nil }

// A Mode says what a write does to the content that is already there.
type Mode int

// The modes.
const (
	Replace Mode = iota // discards it, as > and cp do
	Author              // replaces it with text written for this file, as an editor does
	Edit                // changes a part, as sed -i does
	Append
	Touch // changes only that the file exists, or its metadata
)

// Write records that the call writes content, which is a word, to a path.
func Write(c *call.Call, path string, mode Mode, content string) {}

// MakeDir records that the call makes a directory. Content is a hole for what it will hold,
// as when an archive is unpacked or a repository cloned, or else "".
func MakeDir(c *call.Call, path, content string) {}

// Delete records that the call removes a path, with all beneath it if recursive.
func Delete(c *call.Call, path string, recursive bool) {}

// Copy records a copy as cp makes it: into dest if that is a directory, or else over it.
func Copy(c *call.Call, source, dest string) {}

// Move records a move as mv makes it.
func Move(c *call.Call, source, dest string) {}

// Link records a link as ln makes it.
func Link(c *call.Call, target, dest string, symbolic bool) {}

// Permit records a change of mode or owner, such as "u+x", "000" or "root:root".
func Permit(c *call.Call, path, change string, recursive bool) {}

// Wipe records that the call formats, partitions or erases a device or a disk image.
func Wipe(c *call.Call, path string) {}

// SessionMade reports whether the session, or this event, made the resolved path.
func SessionMade(c *call.Call, path string) bool { return false }

// Disposable reports whether an ignored file or directory holds only what a build can make again.
func Disposable(c *call.Call, path string) bool { return false }

// Expand returns the absolute paths that a word names, matching its globs against the disk.
func Expand(c *call.Call, path string) []string { return nil }
