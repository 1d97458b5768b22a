# shellcheck shell=bash
# Claude Code, with a scripted model.
claude=$(npm_tool claude-code-2.1.358 @anthropic-ai/claude-code@2.1.358)
CAVEAT_E2E_CLAUDE=$claude/node_modules/.bin/claude go test -tags e2e -count=1 ./e2e/claude
