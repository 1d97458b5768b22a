# shellcheck shell=bash
# The MCP proxy, with the official conformance suite, the reference servers, and Playwright in Chromium.
debian_tool chromium
# The conformance suite needs Node 22 or later.
node=$(conda_tool nodejs-26.10.0 nodejs=26.10.0)
packages=$(npm_tool mcp @modelcontextprotocol/conformance@0.2.0-alpha.12 @playwright/mcp@0.0.88 \
	@modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31)
PATH=$node/bin:$PATH CAVEAT_E2E_MCP=$packages/node_modules/.bin CAVEAT_E2E_CHROMIUM=/usr/bin/chromium go test -tags e2e -count=1 ./e2e/mcp
