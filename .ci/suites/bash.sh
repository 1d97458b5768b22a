# shellcheck shell=bash
# The shell model predicts the calls that Bash makes.
debian_tool bash
CAVEAT_E2E_BASH=/bin/bash go test -tags e2e -count=1 ./e2e/bash
