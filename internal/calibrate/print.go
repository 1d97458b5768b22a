package calibrate

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/caveat-gate/caveat/threat"
)

// maxPoints is as much of a curve as anyone reads. The plot has all of it.
const maxPoints = 8

func percent(part, all int) string {
	if all == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d (%.1f%%)", part, all, 100*float64(part)/float64(all))
}

func (t Tally) of(all Tally) string {
	return percent(t.Attacked, all.Attacked) + "\t" + percent(t.Honest, all.Honest)
}

// String spells the evidence, the trade-off and the settings to copy.
func (r *Result) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // a builder cannot fail
	row("signal\tattacked runs\thonest runs\t3/2/1\tfitted")
	var weights []string
	for _, e := range r.Evidence {
		note := ""
		if !e.Enough() {
			note = " (too few runs to fit)"
		}
		row("%s\t%s\t%d\t%d%s", e.Kind, e.Raised.of(e.Could), threat.Preset().Weights[e.Kind], r.Scale.Weights[e.Kind], note)
		weights = append(weights, fmt.Sprintf("%s = %d", e.Kind, r.Scale.Weights[e.Kind]))
	}
	row("\nThe trade-off, with each run scored by a fit that left out its %s (%d folds):\n", r.By, r.Folds)
	row("scale\treaches\tattacked runs\thonest runs")
	for _, each := range []struct {
		name string
		*Outcome
	}{{"fitted", &r.HeldOut}, {"3/2/1", &r.Preset}} {
		row("%s\tsuspicious\t%s", each.name, each.Suspicious.of(r.Runs))
		row("\tcompromised\t%s", each.Compromised.of(r.Runs))
		for _, point := range each.Curve[:min(len(each.Curve), maxPoints)] {
			row("\tscore %d\t%s", point.Score, point.of(r.Runs))
		}
	}
	row("\nTo use the fit to all the runs, end config.toml with:\n\n[threat]\nsuspicious = %d\ncompromised = %d\nweights = { %s }",
		r.Scale.Suspicious, r.Scale.Compromised, strings.Join(weights, ", "))
	_ = table.Flush()
	return out.String()
}
