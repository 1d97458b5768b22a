# shellcheck shell=bash
# The console: its linter and type checker, and then Chromium, with axe, PostgreSQL and an OpenID provider.
debian_tool chromium postgresql
postgres=(/usr/lib/postgresql/*/bin)
provider=$(npm_tool oidc-provider-9.16.1 oidc-provider@9.16.1)
modules=$(npm_tool console eslint@10.17.0 @eslint/js@10.0.1 globals@17.15.1 typescript@6.0.3 cytoscape@3.35.1 axe-core@4.14.1)/node_modules

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r internal/server/console/. "$scratch"
ln -s "$modules" "$scratch/node_modules"
(
	cd "$scratch" || exit
	cmp static/vendor/cytoscape/cytoscape.esm.min.mjs node_modules/cytoscape/dist/cytoscape.esm.min.mjs
	cmp static/vendor/cytoscape/LICENSE node_modules/cytoscape/LICENSE
	node_modules/.bin/eslint .
	node_modules/.bin/tsc --checkJs --strict --noEmit
)

CAVEAT_E2E_CHROMIUM=/usr/bin/chromium CAVEAT_E2E_AXE=$modules/axe-core/axe.min.js \
	CAVEAT_E2E_POSTGRES=${postgres[-1]} CAVEAT_E2E_OIDC=$provider go test -tags e2e -count=1 ./e2e/console
