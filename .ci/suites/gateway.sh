# shellcheck shell=bash
# The gateway, in front of a local Anvil chain, with cast as the client.
foundry=$(npm_tool foundry-1.7.1 @foundry-rs/anvil@1.7.1 @foundry-rs/cast@1.7.1)
# The programs themselves: their launchers would outlive a kill.
CAVEAT_E2E_ANVIL=$(echo "$foundry"/node_modules/@foundry-rs/anvil-*/bin/anvil) \
	CAVEAT_E2E_CAST=$(echo "$foundry"/node_modules/@foundry-rs/cast-*/bin/cast) \
	go test -tags e2e -count=1 ./e2e/gateway
