package receipt

import (
	"slices"
	"strings"
)

// Terms outline the policy outside any repository, so that a change to it can be told in words.
type Terms struct {
	Profile string `json:"profile"`
	Posture string `json:"posture"`
	// Files has the digest of each file, by its layer and path.
	Files map[string]string `json:"files,omitempty"`
}

// Since says how the terms differ from earlier ones.
func (t Terms) Since(old Terms) string {
	var files []string
	for name, digest := range t.Files {
		if was, known := old.Files[name]; !known {
			files = append(files, name+" added")
		} else if was != digest {
			files = append(files, name+" edited")
		}
	}
	for name := range old.Files {
		if _, kept := t.Files[name]; !kept {
			files = append(files, name+" removed")
		}
	}
	if slices.Sort(files); len(files) == 0 {
		files = []string{"packs or built-in rules changed"}
	}
	return strings.Join(append([]string{shift("profile", old.Profile, t.Profile), shift("posture", old.Posture, t.Posture)}, files...), "; ")
}

func shift(setting, before, after string) string {
	if before == after {
		return setting + " still " + after
	}
	return setting + " " + before + " to " + after
}
