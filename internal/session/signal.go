package session

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/caveat-gate/caveat/threat"
)

// The classes of entry that this package keeps for itself. Those below [Classes] are the caller's.
const (
	Classes = 240 + iota
	raised
	cleared
	reset
)

// String spells the key as receipts do.
func (k Key) String() string { return fmt.Sprintf("%016x", uint64(k)) }

// ParseKey reads what [Key.String] wrote. Anything else is the key 0.
func ParseKey(text string) Key {
	key, _ := strconv.ParseUint(text, 16, 64)
	return Key(key)
}

// A Signal is one that stands: no approval has cleared it, and no reset.
type Signal struct {
	Key  Key
	Kind threat.Kind
	// Offset is that of the receipt that raised it.
	Offset int64
}

// Signals returns the signals that stand, oldest first.
func (s *State) Signals() (standing []Signal) {
	if s.counts == [maxKinds]uint32{} {
		return nil
	}
	kinds := threat.Kinds()
	s.fail(s.values.scan(func(run []byte) {
		for ; len(run) >= entrySize; run = run[entrySize:] {
			if run[8] <= Classes {
				continue
			}
			switch e := decode(run); {
			case e.Class == raised && int(e.Record) < len(kinds):
				standing = append(standing, Signal{e.Key, kinds[e.Record], e.Offset})
			case e.Class == cleared:
				standing = slices.DeleteFunc(standing, func(each Signal) bool { return each.Key == e.Key })
			case e.Class == reset:
				standing = nil
			}
		}
	}))
	return standing
}

// Stands reports whether a signal of that key and kind is among those given.
func Stands(standing []Signal, key Key, kind threat.Kind) bool {
	return slices.ContainsFunc(standing, func(each Signal) bool { return each.Key == key && each.Kind == kind })
}

// Raise counts each signal, unless it already stands.
func (s *State) Raise(signals []Signal) {
	if len(signals) == 0 {
		return
	}
	standing := s.Signals()
	for _, each := range signals {
		place := slices.Index(threat.Kinds(), each.Kind)
		if place < 0 || Stands(standing, each.Key, each.Kind) {
			continue
		}
		standing, s.changed = append(standing, each), true
		s.counts[place]++
		s.Add(ForFacts, Entry{each.Key, raised, Source{each.Offset, uint16(place)}})
		if each.Kind == threat.StateLost {
			s.setFlags(Flag(s.flags) &^ Lost)
		}
	}
}

// Clear takes back the signals about some keys.
func (s *State) Clear(keys []Key) {
	for _, each := range s.Signals() {
		if place := slices.Index(threat.Kinds(), each.Kind); slices.Contains(keys, each.Key) && s.counts[place] > 0 && s.values.count < uint32(ForFacts) {
			s.counts[place]--
			s.Add(ForFacts, Entry{Key: each.Key, Class: cleared})
		}
	}
}

// Reset takes back every signal. What is known of values stays.
func (s *State) Reset() {
	// Only a person adds this entry, so it needs no bound.
	s.Add(Room(s.values.count+1), Entry{Class: reset})
	s.setFlags(Flag(s.flags) &^ Lost)
	s.counts = [maxKinds]uint32{}
}
