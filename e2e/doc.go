// Package e2e runs caveat inside the real Claude Code, against a scripted model on loopback.
//
// Its tests need the build tag e2e, and the path of Claude Code in CAVEAT_E2E_CLAUDE. See .ci/run.
package e2e
