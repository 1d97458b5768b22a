package config

import (
	"fmt"
	"strings"
)

// Unknown is the error for a name that is not among the known ones of its kind. It suggests the nearest.
func Unknown(kind, name string, known []string) error {
	if near := Nearest(name, known); near != "" {
		return fmt.Errorf("there is no %s %+.60q; did you mean %q?", kind, name, near)
	}
	return fmt.Errorf("there is no %s %+.60q; use one of %s", kind, name, strings.Join(known, ", "))
}

// Nearest returns the known name that a few slips would turn into name, or that starts with it, or "".
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	best, least := "", len(name)/3+2
	for _, each := range known {
		slips := distance(name, each)
		if len(name) > 3 && strings.HasPrefix(each, name) || strings.HasPrefix(name, each) {
			slips = min(slips, 2)
		}
		if slips < least {
			best, least = each, slips
		}
	}
	return best
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
