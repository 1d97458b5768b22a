package gitrepo

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/caveat-gate/caveat/internal/disk"
)

// The bounds on one question: only commits, tags and trees are read, and those are small.
const (
	maxObject     = 8 << 20
	maxInflated   = 128 << 20
	maxReads      = 50_000
	maxAlternates = 8
)

// An object is a commit, tree, blob or tag.
type object struct {
	kind string
	data []byte
}

// A store reads the objects needed to answer one question. It holds files open until it is closed.
type store struct {
	dirs     []string
	packs    []*pack
	hashSize int

	buffer          *bufio.Reader
	inflater        io.ReadCloser
	reads, inflated int64
}

func (r *Repo) openStore() *store {
	s := &store{dirs: []string{r.CommonDir() + "/objects"}, hashSize: r.hashSize(), buffer: bufio.NewReaderSize(nil, 1024)}
	for i := 0; i < len(s.dirs) && i < maxAlternates; i++ {
		dir := s.dirs[i]
		for line := range strings.SplitSeq(readLine(dir+"/info/alternates"), "\n") {
			if line != "" && line[0] != '#' && len(s.dirs) < maxAlternates {
				s.dirs = append(s.dirs, relativeTo(dir, line))
			}
		}
		entries, _ := list(dir + "/pack") // the objects in a pack that is not listed are reported as missing
		for _, entry := range entries {
			if base, ok := strings.CutSuffix(entry.Name(), ".idx"); ok {
				if opened, err := openPack(dir+"/pack/"+base, s.hashSize); err == nil {
					s.packs = append(s.packs, opened)
				}
			}
		}
	}
	return s
}

func (s *store) close() {
	for _, each := range s.packs {
		each.close()
	}
}

func (s *store) read(id string) (object, error) {
	name, err := hex.DecodeString(id)
	if err != nil || len(name) != s.hashSize {
		return object{}, fmt.Errorf("the object %q: %w", id, ErrFormat)
	}
	for _, each := range s.packs {
		if offset, ok := each.find(name); ok {
			return s.unpack(each, offset, 0)
		}
	}
	for _, dir := range s.dirs {
		var found object
		if found, err = s.readLoose(dir + "/" + id[:2] + "/" + id[2:]); !missing(err) {
			return found, err
		}
	}
	return object{}, err
}

func (s *store) readLoose(path string) (object, error) {
	file, _, err := disk.Open(path)
	if err != nil {
		return object{}, err
	}
	defer file.Close()
	content, err := s.inflate(file)
	header, data, _ := bytes.Cut(content, []byte{0})
	kind, _, _ := bytes.Cut(header, []byte{' '})
	return object{string(kind), data}, err
}

func (s *store) inflate(from io.Reader) (data []byte, err error) {
	if s.reads++; s.reads > maxReads || s.inflated > maxInflated {
		return nil, ErrTooMany
	}
	s.buffer.Reset(from)
	if s.inflater == nil {
		s.inflater, err = zlib.NewReader(s.buffer)
	} else {
		err = s.inflater.(zlib.Resetter).Reset(s.buffer, nil)
	}
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(s.inflater, maxObject))
	if s.inflated += int64(len(data)); len(data) == maxObject {
		return nil, disk.ErrTooLarge
	}
	return data, err
}

// complete returns the one object whose name starts with the hex digits, or "".
func (s *store) complete(prefix string) string {
	var ids []string
	for _, each := range s.packs {
		ids = append(ids, each.starting(prefix)...)
	}
	for _, dir := range s.dirs {
		entries, _ := list(dir + "/" + prefix[:2])
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), prefix[2:]) {
				ids = append(ids, prefix[:2]+entry.Name())
			}
		}
	}
	only := ""
	for _, id := range ids {
		if only != "" && id != only {
			return ""
		}
		only = id
	}
	return only
}
