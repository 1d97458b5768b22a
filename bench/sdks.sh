#!/usr/bin/env bash
# Prints the time that each client adds to a guarded call: a check and a result, each with a signed receipt.
# It needs Python 3.11 and Node.js 20, or later.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait; }; rm -rf "$scratch"' EXIT
go build -o "$scratch/caveat" ./cmd/caveat
cp -r sdk/python sdk/typescript "$scratch"
cd "$scratch"
(cd typescript && npm install --silent --no-audit --no-fund && npm run --silent build)
mkdir -p home/work

token=a-token-for-this-benchmark
apart=(env -i "PATH=$PATH" "HOME=$scratch/home" "PYTHONPATH=$scratch/python/src")
cd home/work
measure() {
	"${apart[@]}" python3 "$scratch/python/bench.py" "$@"
	"${apart[@]}" node "$scratch/typescript/bench.js" "$@"
}
measure "$scratch/caveat"

exec 3< <(exec "${apart[@]}" CAVEAT_CHECK_TOKEN=$token "$scratch/caveat" serve --listen 127.0.0.1:0)
server=$!
measure "$(grep -m 1 -o 'http://[0-9.:]*' <&3)" "$token"
