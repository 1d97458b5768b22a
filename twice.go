package caveat

import (
	"cmp"

	"github.com/caveat-gate/caveat/internal/ledger"
)

// toolCall describes a named tool's call so that the ledger knows it again, should both a hook and the MCP proxy see it.
func (g *Gate) toolCall(event *Event, unaware *Verdict) *ledger.ToolCall {
	if event.Tool == "" {
		return nil
	}
	call := &ledger.ToolCall{Event: event, Arguments: func() string { return g.digest(cmp.Or(sorted(event.Arguments), "{}")) }}
	if !unaware.Decision.Proceeds() {
		call.Ground = unaware.Rule + " " + unaware.EffectKey
	}
	return call
}
