# shellcheck shell=bash
# The Python and TypeScript clients as installed packages, the OpenAI Agents SDK, and OpenTelemetry's exporters.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CAVEAT=$scratch/caveat
go build -o "$CAVEAT" ./cmd/caveat

python=$(conda_tool python-sdk python=3.11 pip setuptools=84.0.0 mypy=2.3.0 ruff=0.16.9)/bin
"$python/ruff" check --no-cache .
"$python/ruff" format --no-cache --check sdk/python
cp -r sdk/python "$scratch/python"
(
	cd "$scratch/python" || exit
	"$python/mypy"
	"$python/pip" install --quiet --no-index --no-build-isolation --root-user-action ignore --target "$scratch/site" .
	PYTHONPATH=$scratch/site "$python/python" -m unittest discover --start-directory tests
)

cp -r sdk/typescript "$scratch/typescript"
(
	repository=$PWD
	cd "$scratch/typescript" || exit
	npm install --no-audit --no-fund --loglevel error
	cp "$repository"/e2e/*/testdata/*.mjs .
	npm run --silent build
	npm run --silent lint
	npm test
	npm install --prefix "$scratch/user" --no-audit --no-fund "$PWD/$(npm pack --silent)"
	cd "$scratch/user" && node --input-type module --eval 'import { Gate } from "caveat-gate"; Gate.name'
)

opentelemetry=$(npm_tool opentelemetry @opentelemetry/api@1.9.1 @opentelemetry/sdk-trace-base@2.12.2 \
	@opentelemetry/exporter-trace-otlp-proto@0.223.3 @opentelemetry/exporter-trace-otlp-http@0.223.3)
CAVEAT_E2E_OPENTELEMETRY=$opentelemetry CAVEAT_E2E_EXAMPLE=$scratch/typescript/examples/dist/openai-agents.js \
	go test -tags e2e -count=1 ./e2e/sdk

actionlint=$(conda_tool actionlint actionlint)
awk '/^```/ { inside = /yaml/; next } inside' docs/workflows.md | "$actionlint/bin/actionlint" -
