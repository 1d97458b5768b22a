package web3

import (
	"math/big"
)

const (
	wordSize     = 32
	selectorSize = 4
)

// A tuple is ABI-encoded data, read one word at a time. Reading past its end sets short, and gives zeros.
type tuple struct {
	data  []byte
	short *bool
}

func (t tuple) word(index int) []byte {
	if len(t.data) < (index+1)*wordSize {
		*t.short = true
		return make([]byte, wordSize)
	}
	return t.data[index*wordSize:][:wordSize]
}

func (t tuple) number(index int) *big.Int { return new(big.Int).SetBytes(t.word(index)) }

// address ignores the word's upper bytes, as older contracts do.
func (t tuple) address(index int) string { return addressOf(t.word(index)[wordSize-addressSize:]) }

// size reads an offset or a length, which cannot exceed the data.
func (t tuple) size(index int) int {
	n := t.number(index)
	if n.Cmp(big.NewInt(int64(len(t.data)))) > 0 {
		*t.short = true
		return 0
	}
	return int(n.Int64())
}

// follow returns the data that a word points to.
func (t tuple) follow(index int) tuple { return tuple{t.data[t.size(index):], t.short} }

// array returns the elements of the array that a word points to, and their number.
func (t tuple) array(index int) (tuple, int) {
	at := t.follow(index)
	length := at.size(0)
	return tuple{at.data[min(wordSize, len(at.data)):], t.short}, length
}

func (t tuple) bytes(index int) []byte {
	content, length := t.array(index)
	if length > len(content.data) {
		*t.short = true
		return nil
	}
	return content.data[:length]
}

func padded(n *big.Int) []byte { return n.FillBytes(make([]byte, wordSize)) }
