// Package claude runs caveat inside the real Claude Code, against a scripted model on loopback.
package claude
