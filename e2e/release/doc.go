// Package release tests caveat as it is installed: from the Debian package, from the archive, and by go install.
package release
