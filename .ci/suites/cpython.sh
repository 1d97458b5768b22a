# shellcheck shell=bash
# Plans give the values that CPython gives.
python=$(conda_tool python-3.12 python=3.12.15)
CAVEAT_E2E_PYTHON=$python/bin/python3 go test -tags e2e -count=1 ./e2e/cpython
