#!/usr/bin/env bash
# Writes what a release holds beside the binary into build/: man pages, completions and the licences of linked code.
# GoReleaser runs it.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0 LC_ALL=C

rm -rf build
mkdir -p build/man build/completions

SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) TZ=UTC go test -trimpath -count=1 -run '^TestManual$' ./cmd/caveat -manual "$PWD/build/man"
gzip --best --no-name build/man/*.1

go build -trimpath -o build/caveat ./cmd/caveat
build/caveat completion bash >build/completions/caveat.bash
build/caveat completion zsh >build/completions/_caveat
build/caveat completion fish >build/completions/caveat.fish

# licence NAME DIRECTORY
licence() {
	local file found=
	for file in "$2"/{LICEN[CS]E,COPYING,NOTICE}*; do
		[ -f "$file" ] || continue
		found=yes
		printf '\n==== %s\n\n' "$1"
		cat "$file"
	done
	[ -n "$found" ] || { echo "$1 has no licence in $2" >&2 && return 1; }
}

{
	echo "caveat includes this code by others."
	# Go's own licence has the same text, and not every installation of Go keeps it in GOROOT.
	licence "The Go standard library" "$(go list -m -f '{{.Dir}}' golang.org/x/sys)"
	for dir in internal/server/console/static/vendor/*; do licence "${dir##*/}" "$dir"; done
	for os in linux darwin; do
		GOOS=$os go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/caveat
	done | sort -u | while read -r name dir; do licence "$name" "$dir"; done
} >build/THIRD-PARTY-LICENSES
