package policy

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/camel/label"
	"github.com/caveat-gate/caveat/internal/disk"
)

// A Storage remembers the labels of what plans have written through tools, so that they come back with
// the data. Otherwise a plan could make a stranger's text the user's by saving it and reading it again.
// The zero Storage lasts as long as the process. It is safe for concurrent use, also by processes that share a Path.
type Storage struct {
	// Path, unless empty, is a file that carries the labels from run to run.
	Path string

	mu     sync.Mutex
	labels map[scope]label.Label
	// read is how much of the file is in labels.
	read int64
}

// A Place is where a tool keeps data. With no Store it is anywhere on the server, and with no ID anywhere in the store.
type Place struct {
	Server string `json:"server,omitzero"`
	Store  string `json:"store,omitzero"`
	ID     string `json:"id,omitzero"`
}

// Place returns where a record that a tool of this server returned is kept.
func (o *Output) Place(server string, record any) Place {
	place := Place{Server: server, Store: o.Store}
	if ids, _ := Path(o.ID).follow(record); o.ID != "" && len(ids) == 1 {
		place.ID = fmt.Sprint(ids[0])
	}
	return place
}

// A scope is a key under which marks are joined, so that a read costs the same however many there are.
// Stores are told apart by name alone, since two servers can reach the same files.
type scope struct {
	Place
	// within is for the marks made anywhere within the place, and not only for those made on all of it.
	within bool
}

type mark struct {
	Place Place       `json:"place"`
	Label label.Label `json:"label"`
}

// Label joins the labels of all that may have been written to a place, as of the last Write or Refresh.
func (s *Storage) Label(place Place) label.Label {
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.labels[scope{Place{Server: place.Server}, place.Store == ""}]
	if place.Store == "" {
		return server
	}
	store := s.labels[scope{Place{Store: place.Store}, place.ID == ""}]
	return server.Join(store).Join(s.labels[scope{Place: Place{Store: place.Store, ID: place.ID}}])
}

// Write notes that data with a label was written to a place.
func (s *Storage) Write(place Place, l label.Label) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.Trusted() && l.Public() || !s.join(mark{place, l}) || s.Path == "" {
		return nil
	}
	line, err := json.Marshal(mark{place, l})
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(s.Path), 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return cmp.Or(err, file.Close())
}

// join reports whether the mark says anything new.
func (s *Storage) join(m mark) (news bool) {
	if s.labels == nil {
		s.labels = map[scope]label.Label{}
	}
	server := Place{Server: m.Place.Server}
	scopes := []scope{{server, true}, {server, false}}
	if store := m.Place.Store; store != "" {
		scopes = []scope{{server, true}, {Place{Store: store}, true}, {Place{Store: store, ID: m.Place.ID}, false}}
	}
	for _, each := range scopes {
		before := s.labels[each]
		s.labels[each] = before.Join(m.Label)
		news = news || s.labels[each] != before
	}
	return news
}

// Refresh reads what other runs have added to the file.
func (s *Storage) Refresh() error {
	if s.Path == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	file, size, err := disk.Open(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, s.read, size-s.read))
	for s.read < size {
		line, _ := lines.ReadBytes('\n')
		var m mark
		if json.Unmarshal(line, &m) != nil {
			return fmt.Errorf("%s is damaged at byte %d; remove that line, which forgets one label of stored data", s.Path, s.read)
		}
		s.join(m)
		s.read += int64(len(line))
	}
	return nil
}
