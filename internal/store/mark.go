package store

import (
	"slices"

	"github.com/caveat-gate/caveat/receipt"
)

// Mark returns the log's present state, for [Tx.Bridge].
func (tx *Tx) Mark() Mark {
	return Mark{receipt.Tree{Size: tx.tree.Size, Peaks: slices.Clone(tx.tree.Peaks)}, tx.end}
}

// A Mark is a state of the log.
type Mark struct {
	receipt.Tree
	end int64
}

// Bridge proves, for the next receipt, that the log has grown from a mark.
func (tx *Tx) Bridge(from Mark) (receipt.Bridge, error) {
	since := receipt.Span{End: from.Size}
	for line, err := range tx.Forward(from.end) {
		if err != nil {
			return receipt.Bridge{}, err
		}
		r, err := receipt.Parse(receipt.Erase(line.Text))
		if err != nil {
			return receipt.Bridge{}, err
		}
		since.Add(r)
	}
	bridge := receipt.Bridge{Size: from.Size, Peaks: from.Peaks, Since: since.Subtrees}
	return bridge, bridge.Reaches(&receipt.Receipt{Ref: receipt.Ref{Index: tx.tree.Size}, Previous: tx.tree.Root()})
}
