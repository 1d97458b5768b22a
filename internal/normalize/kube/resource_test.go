package kube

import (
	"slices"
	"strings"
	"testing"
)

func FuzzObjects(f *testing.F) {
	for _, seed := range []string{"deploy web", "po,svc a b", "deploy/web x=1", "pods", "sa/a b", "nodes a k:NoSchedule-", "a b/c", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		named, rest := objects(strings.Fields(line))
		once := slices.Concat(named, rest)
		if named, rest = objects(slices.Clone(once)); !slices.Equal(once, slices.Concat(named, rest)) {
			t.Errorf("%q is spelt %q, and then %q %q", line, once, named, rest)
		}
	})
}
