package web3

import (
	"errors"
	"math/big"

	"github.com/caveat-gate/caveat/internal/wei"
)

// The first bytes of RLP's strings and lists, and the longest content whose size fits in that byte.
const (
	rlpString = 0x80
	rlpList   = 0xc0
	rlpShort  = 55
)

var (
	errCutShort     = errors.New("its RLP is cut short")
	errNotCanonical = errors.New("its RLP is not in canonical form")
	errShape        = errors.New("its fields are not those of its type")
)

// An item is one RLP string or list.
type item struct {
	list bool
	// content follows the header, and encoded includes it.
	content, encoded []byte
}

// splitItem reads the first item, and accepts only its shortest encoding, as nodes do.
func splitItem(data []byte) (first item, rest []byte, err error) {
	if len(data) == 0 {
		return item{}, nil, errCutShort
	}
	if data[0] < rlpString {
		return item{content: data[:1], encoded: data[:1]}, data[1:], nil
	}
	list, header, size := data[0] >= rlpList, uint64(1), uint64(data[0]-rlpString)%(rlpList-rlpString)
	if size > rlpShort {
		if header += size - rlpShort; uint64(len(data)) < header {
			return item{}, nil, errCutShort
		}
		size = 0
		for _, b := range data[1:header] {
			size = size<<8 | uint64(b)
		}
		if data[1] == 0 || size <= rlpShort {
			return item{}, nil, errNotCanonical
		}
	}
	if size > uint64(len(data))-header {
		return item{}, nil, errCutShort
	}
	if !list && size == 1 && data[1] < rlpString {
		return item{}, nil, errNotCanonical
	}
	return item{list: list, content: data[header : header+size], encoded: data[:header+size]}, data[header+size:], nil
}

// decodeItem reads data that is exactly one item.
func decodeItem(data []byte) (item, error) {
	only, rest, err := splitItem(data)
	if err == nil && len(rest) > 0 {
		err = errors.New("more bytes follow its RLP")
	}
	return only, err
}

// maxItems is more addresses than an access list has the gas for.
const maxItems = 1 << 15

// items returns the members of a list.
func (it item) items() ([]item, error) {
	if !it.list {
		return nil, errShape
	}
	var all []item
	for rest := it.content; len(rest) > 0; {
		next, after, err := splitItem(rest)
		if err != nil {
			return nil, err
		}
		if all, rest = append(all, next), after; len(all) > maxItems {
			return nil, errShape
		}
	}
	return all, nil
}

// fits checks a list's members against a shape, which has a letter for each: n for a number,
// a for an address, t for an address or nothing, b for bytes and l for a list.
func (it item) fits(shape string) ([]item, error) {
	members, err := it.items()
	if err != nil {
		return nil, err
	}
	if len(members) != len(shape) {
		return nil, errShape
	}
	for i, member := range members {
		switch kind, size := shape[i], len(member.content); {
		case member.list != (kind == 'l'), kind == 'n' && size > wei.Bits/8, (kind == 'a' || kind == 't' && size > 0) && size != addressSize:
			return nil, errShape
		case kind == 'n' && size > 0 && member.content[0] == 0:
			return nil, errNotCanonical
		}
	}
	return members, nil
}

func (it item) number() *big.Int { return new(big.Int).SetBytes(it.content) }

// encodeList puts the header of a list before its content.
func encodeList(content []byte) []byte {
	if len(content) <= rlpShort {
		return append([]byte{rlpList + byte(len(content))}, content...)
	}
	size := big.NewInt(int64(len(content))).Bytes()
	return append(append([]byte{rlpList + rlpShort + byte(len(size))}, size...), content...)
}

func encodeNumber(n *big.Int) []byte {
	digits := n.Bytes()
	if len(digits) == 1 && digits[0] < rlpString {
		return digits
	}
	return append([]byte{rlpString + byte(len(digits))}, digits...)
}
