# shellcheck shell=bash
# The gateway, in front of a local Anvil chain, with cast as the client.
use_foundry
go test -tags e2e -count=1 ./e2e/gateway
