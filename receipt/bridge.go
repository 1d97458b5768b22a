package receipt

import (
	"errors"
	"math/bits"
	"slices"
)

// A Span is the fewest subtrees that stand for a run of receipts, which ends before the index End.
type Span struct {
	End      int64
	Subtrees []Subtree
}

// Add extends the run by the next receipt.
func (s *Span) Add(r *Receipt) {
	s.End++
	next := r.Subtree()
	for last := len(s.Subtrees) - 1; last >= 0 && s.Subtrees[last].Size == next.Size && s.End%(2*next.Size) == 0; last-- {
		next, s.Subtrees = Subtree{2 * next.Size, node(s.Subtrees[last].Root, next.Root)}, s.Subtrees[:last]
	}
	s.Subtrees = append(s.Subtrees, next)
}

// A Bridge names an earlier checkpoint inside a receipt, and proves that the receipt's log grew from it.
// A signer from outside takes its time, and the log goes on meanwhile.
type Bridge struct {
	// Size and Peaks are the tree at the checkpoint, and Since stands for the receipts after it.
	Size  int64     `json:"size"`
	Peaks []Hash    `json:"peaks,omitempty"`
	Since []Subtree `json:"since,omitempty"`
}

// Checkpoint returns the earlier checkpoint.
func (b *Bridge) Checkpoint() Checkpoint { return (&Tree{b.Size, b.Peaks}).Checkpoint() }

// Reaches checks that the bridge leads to the place of a receipt.
func (b *Bridge) Reaches(r *Receipt) error {
	astray := errors.New("the checkpoint that it names is not an earlier state of this log")
	if b.Size < 0 || bits.OnesCount64(uint64(b.Size)) != len(b.Peaks) {
		return astray
	}
	tree := Tree{b.Size, slices.Clone(b.Peaks)}
	for _, each := range b.Since {
		if tree.Graft(each) != nil {
			return astray
		}
	}
	if tree.Checkpoint() != (Checkpoint{r.Index, r.Previous}) {
		return astray
	}
	return nil
}
