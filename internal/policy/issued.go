package policy

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/fleet"
)

// issuedLayer returns the organisation's layer as a machine's server has signed it. One that cannot be had
// might have forbidden anything.
func issuedLayer(e *fleet.Enrolment) *Layer {
	l := &Layer{Rank: Organisation, Dir: cmp.Or(e.URL, "the server") + "/policy", unreadable: e.Err, enrolment: e}
	files := e.Policy.Files
	paths := make([]string, 0, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		paths = append(paths, l.Dir+"/"+name)
	}
	l.take(paths, func(path string, _ int64) ([]byte, error) { return []byte(files[path[len(l.Dir)+1:]]), nil })
	return l
}

// Enrolment returns what the machine knows of its server, or nil if it is not enrolled.
func (p *Policy) Enrolment() *fleet.Enrolment {
	if p == nil || len(p.Layers) == 0 {
		return nil
	}
	return p.Layers[0].enrolment
}

// CheckFiles returns every fault that a machine would find in a layer, given its files by their paths within it.
func CheckFiles(files map[string]string) error {
	size := 0
	for name, text := range files {
		if name != config.FileName && (name != RulesDir+"/"+path.Base(name) || !HoldsRules(path.Base(name))) {
			return fmt.Errorf("a policy holds %s and %s/NAME.cedar, and not %.80q", config.FileName, RulesDir, name)
		}
		size += len(name) + len(text)
	}
	if size > config.MaxSize {
		return fmt.Errorf("a layer's files may hold %d MiB in all", config.MaxSize>>20)
	}
	layer := issuedLayer(&fleet.Enrolment{URL: ".", Policy: fleet.Policy{Files: files}})
	layer.compile(func() bool { return false })
	issued := compose("/", []*Layer{layer}, false)
	if err := issued.Check(); err != nil {
		return err
	}
	return issued.Unassurable()
}

// IssuedSchedule returns the [attest] table of a layer that has passed [CheckFiles].
func IssuedSchedule(issued fleet.Policy) config.Attest {
	layer := issuedLayer(&fleet.Enrolment{URL: ".", Policy: issued})
	layer.compile(func() bool { return true })
	return layer.Settings.Attest
}

// ReadFiles returns the files of the layer in a directory, by their paths within it.
func ReadFiles(dir string) (map[string]string, error) {
	dir = path.Clean(dir)
	l := readLayer(Organisation, dir)
	if l == nil {
		return nil, fmt.Errorf("%s has neither %s nor %s/*.cedar", dir, config.FileName, RulesDir)
	}
	files := map[string]string{}
	for name, text := range l.Files {
		if name = path.Base(name); name != config.FileName {
			name = RulesDir + "/" + name
		}
		files[name] = text
	}
	return files, l.unreadable
}
