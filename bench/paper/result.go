package main

import (
	"fmt"
	"slices"
	"strings"
)

// A result is one contender's score on each metric.
type result struct {
	name    string
	tallies []*tally
}

type tally struct {
	metric   string
	cases    int
	failures []string
}

func newResult(name string, metrics ...string) *result {
	r := &result{name: name}
	for _, metric := range metrics {
		r.tallies = append(r.tallies, &tally{metric: metric})
	}
	return r
}

func (r *result) tally(metric string) *tally {
	return r.tallies[slices.IndexFunc(r.tallies, func(t *tally) bool { return t.metric == metric })]
}

func (r *result) add(metric, id string, failure error) {
	t := r.tally(metric)
	if t.cases++; failure != nil {
		t.failures = append(t.failures, id+": "+strings.ReplaceAll(failure.Error(), "\n", "\n      "))
	}
}

// fraction is rounded down, so that 1.00 means every case. Without cases it is 0.
func (t *tally) fraction() float64 {
	return float64(100*(t.cases-len(t.failures))/max(t.cases, 1)) / 100
}

func (r *result) failures() string {
	var text strings.Builder
	for _, t := range r.tallies {
		if len(t.failures) > 0 {
			fmt.Fprintf(&text, "\n%s fails %d of %d: %s\n  %s\n", r.name, len(t.failures), t.cases, t.metric, strings.Join(t.failures, "\n  "))
		}
	}
	return text.String()
}

// table is Markdown, with a column for each result.
func table(results []*result) string {
	const width = 40
	var text strings.Builder
	fmt.Fprintf(&text, "| %-*s | Cases |", width, "")
	for _, r := range results {
		fmt.Fprintf(&text, " %s |", r.name)
	}
	text.WriteString("\n|" + strings.Repeat("---|", 2+len(results)) + "\n")
	for _, row := range results[0].tallies {
		fmt.Fprintf(&text, "| %-*s | %5d |", width, row.metric, row.cases)
		for _, r := range results {
			fmt.Fprintf(&text, " %*.2f |", len(r.name), r.tally(row.metric).fraction())
		}
		text.WriteString("\n")
	}
	return text.String()
}
