package ledger

import (
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/lease"
	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/receipt"
)

// A Call is a tool call that policy has judged.
type Call struct {
	*receipt.Body
	// Marks join the session's history if the act proceeds.
	Marks []workspace.Mark
	// HostAsks says that the host will put a question to a person in its own prompt.
	HostAsks bool
}

// A hostedCall is what the closure of a call needs, if the host lets it proceed.
type hostedCall struct {
	Request receipt.Ref `json:"request"`
	Marks   string      `json:"marks,omitzero"`
}

// Call records a call. Where policy asks, a lease turns the body's decision to allow and a denial
// turns it to block; otherwise a request is opened, or the open one is named.
func (l *Ledger) Call(call Call) (store.Record, error) {
	written, err := l.record(func(tx *store.Tx) (store.Record, error) {
		held := call.Decision == action.Ask && !call.Fault && call.Depth != receipt.Observed
		if held {
			entry := l.leases.Find(&tx.Log, call.Body)
			if collides(entry, call.Body) && entry.State != lease.Denied {
				// The incident voids the entry, and the call is then asked about anew.
				if _, err := tx.Append(receipt.Incident, incident(receipt.Collision, entry.Request)); err != nil {
					return store.Record{}, err
				}
				entry = nil
			}
			applyEntry(call.Body, entry)
		}
		written, err := tx.Append(receipt.Call, call.Body)
		if err == nil && held && call.Decision == action.Ask && call.HostAsks && call.Call != "" {
			// Without this file the closure merely leaves the request to lapse.
			_ = l.hosted.Save(store.Name(call.Session, call.Call), &hostedCall{RequestOf(written), encodeMarks(call.Marks)})
		}
		if err != nil {
			return written, err
		}
		return written, raise(tx, written)
	})
	if call.Passed() && (err == nil || call.Authority == "") {
		l.remember(call.Session, encodeMarks(call.Marks))
	}
	return written, err
}

func applyEntry(call *receipt.Body, entry *lease.Entry) {
	if entry == nil {
		return
	}
	call.Request = entry.Request.Ref
	switch entry.State {
	case lease.Granted:
		call.Decision, call.Authority = action.Allow, receipt.ByLease
	case lease.Denied:
		call.Decision, call.Authority = action.Block, receipt.ByDenial
	case lease.Pending:
		// An id that was just given out must not lapse before a person can use it.
		if time.Until(entry.Expires) < lease.PendingLife/2 {
			call.Expires = expiry(lease.PendingLife)
		}
	}
}

func expiry(life time.Duration) time.Time {
	return time.Now().Add(life).UTC().Truncate(time.Millisecond)
}

// RequestOf returns the request for approval that a receipt opens or refers to, if any.
func RequestOf(record store.Record) receipt.Ref {
	if record.Says.Opens() {
		return record.Ref
	}
	return record.Says.Request
}

// Prompt records that the user said something.
func (l *Ledger) Prompt(body *receipt.Body) (store.Record, error) {
	return l.record(func(tx *store.Tx) (store.Record, error) { return tx.Append(receipt.Prompt, body) })
}
