package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/receipt"
)

// An Extract says what a bundle is to hold. The zero Extract is the whole log.
type Extract struct {
	receipt.Selection
	// Checkpoints are those that a reader of a selection must be able to check.
	Checkpoints []receipt.Checkpoint
}

// An Exported says where a bundle's log ends, and how many of its receipts the bundle has.
type Exported struct {
	End      receipt.Checkpoint
	Included int64
}

// Export writes a bundle.
func (l *Ledger) Export(output io.Writer, extract Extract) (done Exported, err error) {
	// A gap that is not yet on record must be in the bundle.
	if _, err := l.Mark(); err != nil {
		return done, err
	}
	err = l.store.Read(func(log *store.Log) (err error) {
		header, key := receipt.Header{Key: l.FirstKey(log)}, l.Key()
		var chosen *choice
		if extract.Selection != (receipt.Selection{}) {
			header.Selection = &extract.Selection
			if chosen, err = choose(log, extract.Selection); err != nil {
				return err
			}
		}
		bundle, err := receipt.NewWriter(output, header)
		if err != nil {
			return err
		}
		if done.Included, err = fill(bundle, log, chosen, extract.Checkpoints); err != nil {
			return cmp.Or(l.unredacted(log), err)
		}
		if done.End = log.Checkpoint; !key.Equal(l.Key()) {
			return errors.New("the key was rotated meanwhile; export again")
		}
		return cmp.Or(bundle.Seal(done.End, l.keys), l.unredacted(log))
	})
	return done, err
}

func fill(bundle *receipt.Writer, log *store.Log, chosen *choice, checkpoints []receipt.Checkpoint) (included int64, err error) {
	var index int64
	had := []receipt.Checkpoint{log.Checkpoint}
	for line, err := range log.Lines(0) {
		var r *receipt.Receipt
		if err == nil && chosen != nil && !chosen.includes(index, line) {
			r, err = receipt.Parse(receipt.Erase(line))
		}
		if err != nil {
			return included, &receipt.Error{Line: index + 1, Err: err}
		}
		if slices.ContainsFunc(checkpoints, func(c receipt.Checkpoint) bool { return c.Size == index }) {
			bundle.Split()
			if next, err := receipt.Parse(receipt.Erase(line)); err == nil {
				had = append(had, receipt.Checkpoint{Size: index, Root: next.Previous})
			}
		}
		if index++; r != nil {
			bundle.Omit(r)
		} else {
			bundle.Include(line)
			included++
		}
	}
	for _, each := range checkpoints {
		if !slices.Contains(had, each) {
			return included, fmt.Errorf("this log never had the checkpoint %s, so the bundle would not verify against it", each)
		}
	}
	return included, nil
}

// A choice is the receipts of a selection, by index.
type choice struct {
	receipt.Selection
	log    *store.Log
	chosen map[int64]bool
}

// choose finds the receipts that meet a selection, and the earlier ones that they rest on.
func choose(log *store.Log, selection receipt.Selection) (*choice, error) {
	c := &choice{selection, log, map[int64]bool{}}
	var needles [][]byte
	for name, value := range map[string]string{"session": c.Session, "workspace": c.Workspace} {
		if value != "" {
			needles = append(needles, member(name, value))
		}
	}
	needles = append(needles, []byte(c.Action))
	wanted := func(line []byte) bool {
		return c.within(line) && !slices.ContainsFunc(needles, func(needle []byte) bool { return !bytes.Contains(line, needle) })
	}
	err := scan(log, 0, wanted, func(each store.Record) error {
		if !c.meets(each) {
			return nil
		}
		return c.add(each)
	})
	if err == nil && len(c.chosen) == 0 {
		err = errors.New("no receipt meets that selection; `caveat log` lists them")
	}
	return c, err
}

func (c *choice) within(line []byte) bool {
	if c.Since.IsZero() && c.Until.IsZero() {
		return true
	}
	written, err := time.Parse(time.RFC3339, string(text(line, `"time":"`)))
	return err == nil && !written.Before(c.Since) && (c.Until.IsZero() || written.Before(c.Until))
}

func (c *choice) meets(each store.Record) bool {
	says := each.Says
	// An action's id also stands for the retries of its request.
	named := c.Action == "" || slices.ContainsFunc([]string{each.ID(), RequestOf(each).ID(), says.Fingerprint, says.EffectKey}, func(name string) bool {
		return strings.HasPrefix(name, c.Action) && strings.Trim(name, "0") != ""
	})
	return named && (c.Session == "" || says.Session == c.Session) && (c.Workspace == "" || says.Workspace == c.Workspace)
}

func (c *choice) add(each store.Record) error {
	c.chosen[each.Index] = true
	for _, ref := range []receipt.Ref{each.Says.Request, each.Says.About, each.Says.Erases} {
		if ref.IsZero() || c.chosen[ref.Index] {
			continue
		}
		earlier, err := c.log.Follow(ref)
		if err == nil {
			err = c.add(earlier)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// includes is asked about each line in order. It adds what became of the chosen receipts, and what
// any reader needs: the log's keys, and the gaps that could lie anywhere.
func (c *choice) includes(index int64, line []byte) bool {
	include := c.chosen[index]
	switch about := number(line, `"about":{"index":`); receipt.KindOf(line) {
	case receipt.Rotation, receipt.Revocation:
		include = true
	case receipt.Countersignature:
		// Another workspace's would give its name away.
		workspace := text(line, `"workspace":"`)
		include = workspace == nil || bytes.Contains(line, member("workspace", c.Workspace))
	case receipt.Approval, receipt.Endorsement, receipt.Denial:
		include = include || c.chosen[number(line, `"request":{"index":`)]
	case receipt.Redaction:
		include = include || c.chosen[number(line, `"erases":{"index":`)]
	case receipt.Closure:
		include = include || c.chosen[about]
	case receipt.Incident:
		include = include || c.chosen[about] || about < 0 && bytes.Contains(line, []byte(`"missing":`))
	}
	if include {
		c.chosen[index] = true
	}
	return include
}
