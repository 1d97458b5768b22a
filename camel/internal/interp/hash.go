package interp

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/big"
	"strconv"
	"sync"
)

// seed is one for the process, since values pass between machines.
var seed = sync.OnceValue(maphash.MakeSeed)

// digest is equal for keys that are equal. An int is its own, which keeps neighbours together in a table.
func (m *machine) digest(v Value) uint64 {
	switch x := v.ref.(type) {
	case small:
		return uint64(v.n)
	case *string:
		m.scan(len(*x))
		return maphash.String(seed(), *x)
	case *member:
		if x.class.mixin {
			return m.digest(x.value)
		}
	}
	key := m.hash(v)
	if key.ref == (small{}) {
		return uint64(key.n)
	}
	return maphash.Comparable(seed(), key)
}

// hashKey is equal for values that are equal.
type hashKey struct {
	ref any
	n   int64
}

// encoded is the hashKey of a value that Go cannot compare.
type encoded string

func (m *machine) hash(v Value) hashKey {
	v = v.plain()
	switch x := v.ref.(type) {
	case *string:
		m.scan(len(*x))
		return hashKey{ref: *x}
	case small, boolean:
		return hashKey{small{}, v.n}
	case float:
		if f := v.float(); f == math.Trunc(f) && !math.IsInf(f, 0) {
			return m.hash(m.truncate(f))
		}
	case *big.Int:
		m.scan(x.BitLen())
		return hashKey{ref: encoded(x.Text(16))}
	case *moment:
		return hashKey{encoded(fmt.Sprint(x.kind, x.zone != nil)), x.instant().UnixMicro()}
	case *zone:
		return hashKey{encoded("zone"), int64(x.offset)}
	case *span:
		return hashKey{ref: *x}
	case *list, *dict, *record:
		return hashKey{ref: encoded(m.encodeKey(nil, v))}
	}
	return hashKey{v.ref, v.n}
}

func (m *machine) encodeKey(b []byte, v Value) []byte {
	if v.header() != nil {
		l, ok := v.ref.(*list)
		if !ok || !l.tuple {
			m.misuse("TypeError", "unhashable type: '%s'", v.typeName())
		}
		defer m.nest().leave()
		b = append(b, '(')
		for _, item := range l.items {
			b = m.encodeKey(b, item)
		}
		return append(b, ')')
	}
	m.step(1)
	key := m.hash(v)
	b = strconv.AppendInt(b, key.n, 10)
	switch x := key.ref.(type) {
	case small:
	case string:
		b = m.appendText(strconv.AppendInt(append(b, 's'), int64(len(x)), 10), ":", x)
	case nil, float, encoded, delta, span:
		b = fmt.Appendf(b, "%T%v", x, x)
	default:
		b = fmt.Appendf(b, "@%p", x)
	}
	return m.appendText(b, ",")
}
