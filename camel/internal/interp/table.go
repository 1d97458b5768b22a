package interp

import "math/bits"

// A table finds a dict's entries by their digests, with open addressing. A small dict has none, and is searched in order.
// A Go map with an interface for its key takes three times as long.
type table struct {
	slots []int32 // empty, vacated, or one more than an entry's position
	used  int     // slots that are not empty
}

const (
	empty   = 0
	vacated = -1
	// fewEntries are searched without a table.
	fewEntries = 8
)

// probe is a walk over the slots for one digest. It draws on the high bits as it goes, and ends up visiting every slot.
type probe struct{ at, rest, mask uint64 }

func (t *table) probe(digest uint64) probe {
	mask := uint64(len(t.slots) - 1)
	return probe{digest & mask, digest, mask}
}

func (p probe) next() probe { return probe{(p.at*5 + p.rest>>5 + 1) & p.mask, p.rest >> 5, p.mask} }

// find returns the position of a key's entry, or -1, and its slot if there is a table.
func (d *dict) find(m *machine, key Value, digest uint64) (position int, slot *int32) {
	if d.slots == nil {
		for i := range d.entries {
			if e := &d.entries[i]; e.digest == digest && m.sameKey(e.key, key) {
				return i, nil
			}
		}
		return -1, nil
	}
	for p := d.probe(digest); d.slots[p.at] != empty; p = p.next() {
		if i := int(d.slots[p.at]) - 1; i >= 0 && d.entries[i].digest == digest && m.sameKey(d.entries[i].key, key) {
			return i, &d.slots[p.at]
		}
		m.fuel-- // ints can be chosen to collide
	}
	return -1, nil
}

func (m *machine) sameKey(a, b Value) bool {
	return a.n == b.n && a.ref == b.ref || m.same(a, b) || m.equal(a, b)
}

// indexLast puts the newest entry in the table, which it keeps at most two thirds full.
func (d *dict) indexLast(m *machine) {
	switch {
	case len(d.entries) <= fewEntries && d.slots == nil:
	case 3*d.used < 2*len(d.slots):
		d.index(m, len(d.entries)-1)
	default:
		size := 1 << bits.Len(uint(3*d.size))
		m.alloc(size, 4)
		d.table = table{slots: make([]int32, size)}
		for i := range d.entries {
			if !d.entries[i].key.missing() {
				d.index(m, i)
			}
		}
	}
}

func (d *dict) index(m *machine, position int) {
	p := d.probe(d.entries[position].digest)
	for ; d.slots[p.at] > 0; p = p.next() {
		m.step(1)
	}
	if d.slots[p.at] == empty {
		d.used++
	}
	d.slots[p.at] = int32(position + 1)
}
