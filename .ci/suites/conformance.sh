# shellcheck shell=bash
# The verifier in JavaScript against the one in Go, and the schemas against what the program writes, with Ajv.
debian_tool openssh-client
modules=$(npm_tool conformance ajv@8.21.0 eslint@10.17.0 @eslint/js@10.0.1 typescript@6.0.3 @types/node@20.19.9)/node_modules
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r conformance/. "$scratch"
ln -s "$modules" "$scratch/node_modules"
(
	cd "$scratch" || exit
	"$modules/.bin/eslint" .
	"$modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext --target es2023 --types node ./*.mjs testdata/*.mjs
)
node --test conformance/vectors.test.mjs
CAVEAT_E2E_VALIDATE=$scratch/testdata/validate.mjs go test -tags e2e -count=1 ./conformance ./e2e/conformance
