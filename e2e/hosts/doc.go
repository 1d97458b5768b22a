// Package hosts tests caveat inside Codex, Gemini CLI, Copilot CLI and OpenCode. Only the model is scripted.
package hosts
