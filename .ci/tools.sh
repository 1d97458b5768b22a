# shellcheck shell=bash
# Installs what a check needs, once, outside the repository. npm_tool and conda_tool print the directory.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/caveat-ci

# npm_tool DIRECTORY PACKAGE@VERSION...
npm_tool() {
	local dir=$tools/$1
	shift
	install_once "$dir" npm install --prefix "$dir" --no-audit --no-fund --save-exact "$@"
}

# conda_tool DIRECTORY PACKAGE=VERSION...
conda_tool() {
	local dir=$tools/$1
	shift
	install_once "$dir" micromamba create --quiet --yes --prefix "$dir" --channel conda-forge "$@"
}

# debian_tool PACKAGE...
debian_tool() {
	dpkg --status "$@" >/dev/null 2>&1 && return
	local sudo=()
	[ "$(id -u)" = 0 ] || sudo=(sudo)
	"${sudo[@]}" apt-get update -qq
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "$@"
}

# The stamp holds the command, so that an install which was cut short, or has changed, runs again.
install_once() {
	local dir=$1
	shift
	if [ "$(cat "$dir.done" 2>/dev/null)" != "$*" ]; then
		mkdir -p "$tools"
		"$@" >&2 || return
		echo "$*" >"$dir.done"
	fi
	echo "$dir"
}
