# shellcheck shell=bash
# caveat agent and caveat run, with the reference MCP file server and a scripted model for each provider.
files=$(npm_tool server-filesystem-agent-2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31)
CAVEAT_E2E_FILES=$files/node_modules/.bin/mcp-server-filesystem go test -tags e2e -count=1 ./e2e/agent
