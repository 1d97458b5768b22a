package gitrepo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"sort"
	"strings"

	"github.com/caveat-gate/caveat/internal/disk"
)

// From gitformat-pack(5).
const (
	indexMagic  = "\xfftOc\x00\x00\x00\x02"
	namesStart  = len(indexMagic) + 256*4
	offsetDelta = 6
	namedDelta  = 7
	maxChain    = 4095
)

// maxCached bounds the objects kept per pack. Neighbouring trees share most of their delta chains.
const maxCached = 4 << 20

// A pack is searched in place, since its index can be far larger than what one question needs.
type pack struct {
	index, data *os.File
	head        [namesStart]byte
	hashSize    int
	cache       map[int64]object
	cached      int
}

func openPack(base string, hashSize int) (*pack, error) {
	p := &pack{hashSize: hashSize, cache: map[int64]object{}}
	var err error
	if p.index, _, err = disk.Open(base + ".idx"); err != nil {
		return nil, err
	}
	if p.data, _, err = disk.Open(base + ".pack"); err == nil {
		_, err = p.index.ReadAt(p.head[:], 0)
	}
	if err != nil || string(p.head[:len(indexMagic)]) != indexMagic {
		p.close()
		return nil, ErrFormat
	}
	return p, nil
}

func (p *pack) close() {
	_, _ = p.index.Close(), p.data.Close() // they were only read
}

// upTo counts the objects whose first byte is at most b.
func (p *pack) upTo(b int) int {
	if b < 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(p.head[len(indexMagic)+4*b:]))
}

// indexBytes reads from the index. What lies past its end reads as zeros, which lead to no object.
func (p *pack) indexBytes(at, size int) []byte {
	data := make([]byte, size)
	_, _ = p.index.ReadAt(data, int64(at))
	return data
}

func (p *pack) name(i int) []byte { return p.indexBytes(namesStart+i*p.hashSize, p.hashSize) }

func (p *pack) search(name []byte) int {
	first := p.upTo(int(name[0]) - 1)
	return first + sort.Search(p.upTo(int(name[0]))-first, func(i int) bool { return bytes.Compare(p.name(first+i), name) >= 0 })
}

func (p *pack) find(name []byte) (offset int64, ok bool) {
	const large = 1 << 31
	i, count := p.search(name), p.upTo(255)
	if i >= count || !bytes.Equal(p.name(i), name) {
		return 0, false
	}
	offsets := namesStart + count*(p.hashSize+4)
	offset = int64(binary.BigEndian.Uint32(p.indexBytes(offsets+4*i, 4)))
	if offset >= large {
		offset = int64(binary.BigEndian.Uint64(p.indexBytes(offsets+4*count+8*int(offset-large), 8)))
	}
	return offset, true
}

// starting returns up to two objects whose names start with the hex digits.
func (p *pack) starting(prefix string) []string {
	lowest, _ := hex.DecodeString(prefix + strings.Repeat("0", len(prefix)%2))
	var ids []string
	for i := p.search(lowest); i < p.upTo(255) && len(ids) < 2; i++ {
		id := hex.EncodeToString(p.name(i))
		if !strings.HasPrefix(id, prefix) {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

func (s *store) unpack(p *pack, offset int64, depth int) (object, error) {
	if found, ok := p.cache[offset]; ok {
		return found, nil
	}
	kind, base, start := p.header(offset)
	if start == 0 || depth > maxChain {
		return object{}, ErrFormat
	}
	data, err := s.inflate(io.NewSectionReader(p.data, start, 2*maxObject))
	found := object{[8]string{1: "commit", 2: "tree", 3: "blob", 4: "tag"}[kind], data}
	if err == nil && kind >= offsetDelta {
		if found, err = s.unpack(p, base, depth+1); err == nil {
			found.data, err = applyDelta(found.data, data)
			if s.inflated += int64(len(found.data)); s.inflated > maxInflated {
				err = ErrTooMany
			}
		}
	}
	if err != nil {
		return object{}, err
	}
	if p.cached += len(found.data); p.cached > maxCached {
		clear(p.cache)
		p.cached = len(found.data)
	}
	p.cache[offset] = found
	return found, nil
}

// header reads an entry's kind, the offset of its base if it is a delta, and where its data starts, or 0.
func (p *pack) header(offset int64) (kind byte, base, start int64) {
	var head [64]byte
	n, _ := p.data.ReadAt(head[:], offset)
	_, width := binary.Uvarint(head[:n])
	if width <= 0 || offset <= 0 {
		return 0, 0, 0
	}
	switch kind = head[0] >> 4 & 7; kind {
	case offsetDelta:
		distance, more := offsetVarint(head[width:])
		base, width = offset-distance, width+more
	case namedDelta:
		base, _ = p.find(head[width : width+p.hashSize])
		width += p.hashSize
	}
	return kind, base, offset + int64(width)
}

func applyDelta(base, delta []byte) ([]byte, error) {
	in := bytes.NewBuffer(delta)
	baseSize, _ := binary.ReadUvarint(in)
	size, err := binary.ReadUvarint(in)
	if err != nil || baseSize != uint64(len(base)) || size > maxObject {
		return nil, ErrFormat
	}
	out := make([]byte, 0, size)
	for in.Len() > 0 && len(out) <= int(size) {
		op, _ := in.ReadByte()
		if op < 0x80 {
			out = append(out, in.Next(int(op))...)
			continue
		}
		// Each of the seven low bits says that one byte follows: four of the offset, then three of the length.
		var fields uint64
		for bit := range 7 {
			if op&(1<<bit) != 0 {
				b, _ := in.ReadByte()
				fields |= uint64(b) << (8 * bit)
			}
		}
		from, length := fields&0xffffffff, fields>>32
		if length == 0 {
			length = 0x10000
		}
		if from+length > baseSize {
			return nil, ErrFormat
		}
		out = append(out, base[from:from+length]...)
	}
	if len(out) != int(size) {
		return nil, ErrFormat
	}
	return out, nil
}
