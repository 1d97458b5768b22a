package review

import (
	"cmp"
	"errors"
	"slices"

	"github.com/caveat-gate/caveat/internal/store"
)

// An Order says how receipts are listed. It is the value of a flag; the zero Order is by time.
type Order struct{ byScore bool }

// Set reads "time" or "score".
func (o *Order) Set(name string) error {
	if name != "time" && name != "score" {
		return errors.New("the order is time or score")
	}
	o.byScore = name == "score"
	return nil
}

func (o *Order) String() string {
	if o.byScore {
		return "score"
	}
	return "time"
}

// Type names the flag's value in help.
func (*Order) Type() string { return "order" }

func highestFirst(a, b store.Record) int { return cmp.Compare(b.Says.Score.Total, a.Says.Score.Total) }

// listed visits the latest receipts of a session or, by score, the highest ranked calls. A count of 0 means all.
func (d Desk) listed(count int, session string, visit func(store.Record) error) error {
	if !d.Order.byScore {
		return d.Ledger.Latest(count, session, visit)
	}
	var top []store.Record
	trim := func() {
		// Among equals the latest comes first, so that old ones do not hold the list for ever.
		slices.SortFunc(top, func(a, b store.Record) int { return cmp.Or(highestFirst(a, b), cmp.Compare(b.Index, a.Index)) })
		if count > 0 {
			top = top[:min(count, len(top))]
		}
	}
	err := d.Ledger.Latest(0, session, func(record store.Record) error {
		if !record.Says.Score.IsZero() {
			record.Body = slices.Clone(record.Body) // the reader reuses its buffer
			top = append(top, record)
		}
		if count > 0 && len(top)/2 > count {
			trim()
		}
		return nil
	})
	if err != nil {
		return err
	}
	trim()
	for _, record := range top {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}
