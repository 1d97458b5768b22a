package interp

import (
	"math"
	"math/bits"
	"slices"
)

// sorted is stable, also in reverse.
func (m *machine) sorted(items []Value, key, reverse Value) []Value {
	keys, sign := m.sortKeys(items, key), 1
	if reverse.given() && reverse.truth() {
		sign = -1
	}
	m.alloc(len(items), valueSize+8)
	order := make([]int64, len(items))
	if !m.rankInts(order, keys, int64(sign)) {
		for i := range order {
			order[i] = int64(i)
		}
		slices.SortFunc(order, func(i, j int64) int {
			if c, ok := m.order(less, keys[i], keys[j]); ok && c != 0 {
				return sign * c
			}
			return int(i - j)
		})
	}
	out := make([]Value, len(items))
	for i, from := range order {
		out[i] = items[uint32(from)]
	}
	return out
}

// rankInts sorts keys that are all ints of 32 bits, as words that hold a key above its position.
func (m *machine) rankInts(order []int64, keys []Value, sign int64) bool {
	for i, key := range keys {
		if !is[small](key) || key.n > math.MaxInt32 || key.n < -math.MaxInt32 {
			return false
		}
		order[i] = sign*key.n<<32 | int64(i)
	}
	m.step(len(keys) * bits.Len(uint(len(keys))))
	slices.Sort(order)
	return true
}

func (m *machine) sortKeys(items []Value, key Value) []Value {
	if !key.given() {
		return items
	}
	m.mayPrint(m.read)
	keys := m.clone(items)
	for i, item := range keys {
		keys[i] = m.callback(key, item)
	}
	return keys
}
