package caveat

import (
	"context"
	"time"

	"github.com/caveat-gate/caveat/action"
)

// waitPause is short beside the time that a person takes to answer.
const waitPause = 250 * time.Millisecond

// Wait checks an event and, while it is held, waits for a person's answer and checks it again.
// held is told of each new request. If ctx ends first, the verdict is the last one, which asks.
func (g *Gate) Wait(ctx context.Context, event Event, held func(*Verdict)) Verdict {
	for told := ""; ; {
		// Checking again, and not just trusting the answer, notices a file that changed meanwhile.
		v := g.Check(event)
		if v.Decision != action.Ask || v.Approval == "" {
			return v
		}
		if v.Approval != told {
			told = v.Approval
			held(&v)
		}
		for waiting := true; waiting; waiting = g.ledger().Pending(v.Approval) && !g.answeredOnServer(&v) {
			select {
			case <-ctx.Done():
				return v
			case <-time.After(waitPause):
			}
		}
	}
}
