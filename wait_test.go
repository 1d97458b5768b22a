package caveat_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/store"
)

func TestWaitEndsWithAPersonsAnswer(t *testing.T) {
	approve := func(c checked, request store.Record) { _, err := c.ledger().Approve(request, false); c.must(err) }
	for name, each := range map[string]struct {
		answer func(checked, store.Record)
		want   action.Decision
		asked  int
	}{
		"approved": {approve, action.Allow, 1},
		"denied":   {func(c checked, request store.Record) { c.must(c.ledger().Deny(request)) }, action.Block, 1},
		"ignored":  {func(checked, store.Record) {}, action.Ask, 1},
		"changed meanwhile": {func(c checked, request store.Record) {
			c.Write("ship.sh", "terraform destroy\n")
			approve(c, request)
		}, action.Allow, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, asked := newChecked(t), 0
				c.Write("ship.sh", "terraform apply\n")
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				v := c.Gate.Wait(ctx, c.event("sh ship.sh"), func(held *caveat.Verdict) {
					asked++
					entry, err := c.ledger().Request(held.Approval)
					c.must(err)
					time.AfterFunc(2*time.Second, func() { each.answer(c, entry.Request) })
				})
				if v.Decision != each.want || asked != each.asked {
					t.Errorf("got %s after %d questions", v.Decision, asked)
				}
			})
		})
	}
}
