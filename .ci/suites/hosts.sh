# shellcheck shell=bash
# Codex, Gemini CLI, Copilot CLI and OpenCode, with a scripted model. Cursor has no way to use one.
checkers=$(npm_tool opencode-plugin @opencode-ai/plugin@1.19.6 @types/node@22.20.8 typescript@7.1.2 @biomejs/biome@2.6.12)
cp internal/adapter/opencode/plugin.js "$checkers/plugin.mjs"
(
	cd "$checkers" || exit
	node_modules/.bin/biome lint --error-on-warnings plugin.mjs
	node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --module preserve --target es2023 --types node plugin.mjs
)

bin=node_modules/.bin
CAVEAT_E2E_CODEX=$(npm_tool codex-0.177.4 @openai/codex@0.177.4)/$bin/codex
CAVEAT_E2E_GEMINI=$(npm_tool gemini-cli-0.72.0 @google/gemini-cli@0.72.0)/$bin/gemini
CAVEAT_E2E_COPILOT=$(npm_tool copilot-1.0.102 @github/copilot@1.0.102)/$bin/copilot
CAVEAT_E2E_OPENCODE=$(npm_tool opencode-ai-1.19.5 opencode-ai@1.19.5)/$bin/opencode
CAVEAT_E2E_FILES=$(npm_tool server-filesystem-2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31)/$bin/mcp-server-filesystem
export CAVEAT_E2E_CODEX CAVEAT_E2E_GEMINI CAVEAT_E2E_COPILOT CAVEAT_E2E_OPENCODE CAVEAT_E2E_FILES
go test -tags e2e -count=1 ./e2e/hosts
