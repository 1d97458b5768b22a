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

# use_foundry names anvil and cast themselves, since their launchers would outlive a kill.
use_foundry() {
	local dir
	dir=$(npm_tool foundry-1.7.1 @foundry-rs/anvil@1.7.1 @foundry-rs/cast@1.7.1)
	CAVEAT_E2E_ANVIL=$(echo "$dir"/node_modules/@foundry-rs/anvil-*/bin/anvil)
	CAVEAT_E2E_CAST=$(echo "$dir"/node_modules/@foundry-rs/cast-*/bin/cast)
	export CAVEAT_E2E_ANVIL CAVEAT_E2E_CAST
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
