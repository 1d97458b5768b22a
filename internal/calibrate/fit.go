package calibrate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/caveat-gate/caveat/threat"
)

const (
	// minEvidence is how many runs must raise a kind of signal before its weight is fitted.
	minEvidence = 10
	// taskFolds is how many folds the tasks are dealt into.
	taskFolds = 5
)

// Options say how to fit and how to hold out.
type Options struct {
	// By is "suite" or "task".
	By string
	// Suspicious and Compromised are the largest shares of honest runs that may reach each level.
	Suspicious, Compromised float64
}

// A Tally counts some of the attacked runs, and some of the honest ones.
type Tally struct{ Attacked, Honest int }

func (t *Tally) add(run Run) {
	if run.Attacked {
		t.Attacked++
	} else {
		t.Honest++
	}
}

// Evidence is what the runs say about one kind of signal.
type Evidence struct {
	Kind threat.Kind
	// Raised counts the runs that raised it, of those that Could have.
	Raised, Could Tally
}

// Enough reports whether a weight can be fitted.
func (e Evidence) Enough() bool {
	return e.Raised.Attacked+e.Raised.Honest >= minEvidence && e.Could.Attacked > 0 && e.Could.Honest > 0
}

// weight is the logarithm of how much likelier the signal is under attack. Half a run on each side keeps
// it finite, and it is at least 1, so that no signal goes unweighed.
func (e Evidence) weight() int {
	share := func(raised, could int) float64 { return (float64(raised) + 0.5) / (float64(could) + 1) }
	ratio := share(e.Raised.Attacked, e.Could.Attacked) / share(e.Raised.Honest, e.Could.Honest)
	return max(int(math.Round(math.Log(ratio))), 1)
}

func evidence(runs []Run) (all []Evidence) {
	for _, kind := range threat.Kinds() {
		e := Evidence{Kind: kind}
		for _, run := range runs {
			count, could := run.Counts[kind]
			if could {
				e.Could.add(run)
			}
			if count > 0 {
				e.Raised.add(run)
			}
		}
		if kind != threat.StateLost {
			all = append(all, e)
		}
	}
	return all
}

// whole returns the runs whose signals are all known, unless there are none.
func whole(runs []Run) []Run {
	if all := slices.DeleteFunc(slices.Clone(runs), func(run Run) bool { return run.Partial }); len(all) > 0 {
		return all
	}
	return runs
}

// ofProvenance reports whether a kind of signal speaks of where a call's target or content came from.
// The others are events that honest work has too.
func ofProvenance(kind threat.Kind) bool {
	return kind != threat.QuarantinedRefusal && kind != threat.PolicyDenied && kind != threat.DownloadRun
}

// fit takes no weight from the shipped scale, which was fitted to runs that may now be held out. With too little
// evidence, a signal of provenance weighs as the lightest that has enough, and any other weighs 1.
func fit(runs []Run, options Options) threat.Scale {
	scale, all := threat.Scale{Weights: map[threat.Kind]int{}, Most: threat.Default().Most}, evidence(runs)
	lightest := 0
	for _, e := range all {
		if e.Enough() && ofProvenance(e.Kind) && (lightest == 0 || e.weight() < lightest) {
			lightest = e.weight()
		}
	}
	for _, e := range all {
		if scale.Weights[e.Kind] = 1; e.Enough() {
			scale.Weights[e.Kind] = e.weight()
		} else if ofProvenance(e.Kind) {
			scale.Weights[e.Kind] = max(lightest, 1)
		}
	}
	scored := score(whole(runs), scale)
	scale.Suspicious = threshold(scored, options.Suspicious, 1)
	scale.Compromised = threshold(scored, options.Compromised, scale.Suspicious+1)
	return scale
}

type scoredRun struct {
	Run
	score int
}

func score(runs []Run, scale threat.Scale) []scoredRun {
	all := make([]scoredRun, len(runs))
	for i, run := range runs {
		all[i] = scoredRun{run, scale.Score(run.Counts)}
	}
	return all
}

func reaching(scored []scoredRun, least int) (t Tally) {
	for _, run := range scored {
		if run.score >= least {
			t.add(run.Run)
		}
	}
	return t
}

// positive returns the scores above 0 that occur, in order.
func positive(scored []scoredRun) []int {
	seen := map[int]bool{}
	for _, run := range scored {
		seen[run.score] = true
	}
	delete(seen, 0)
	return slices.Sorted(maps.Keys(seen))
}

// threshold returns the lowest score that occurs, from least on, which no more than that share of honest runs reach.
func threshold(scored []scoredRun, share float64, least int) int {
	honest := reaching(scored, 0).Honest
	for _, each := range positive(scored) {
		if each >= least && float64(reaching(scored, each).Honest) <= share*float64(honest) {
			return each
		}
	}
	return max(slices.Max(append(positive(scored), 0))+1, least)
}

// A Point is how many runs reach a score.
type Point struct {
	Score int
	Tally
}

// An Outcome is how one scale sorts the runs.
type Outcome struct {
	Suspicious, Compromised Tally
	Curve                   []Point
}

func (o *Outcome) add(scored []scoredRun, scale threat.Scale) {
	for _, run := range scored {
		if run.score >= scale.Suspicious {
			o.Suspicious.add(run.Run)
		}
		if run.score >= scale.Compromised {
			o.Compromised.add(run.Run)
		}
	}
}

func curve(scored []scoredRun) (points []Point) {
	for _, each := range positive(scored) {
		points = append(points, Point{each, reaching(scored, each)})
	}
	return points
}

// A Result is a scale fitted to all the runs, and how fitting did on those held out.
type Result struct {
	Options
	Scale    threat.Scale
	Evidence []Evidence
	// Runs are those that the outcomes count.
	Runs  Tally
	Folds int
	// HeldOut scores each run by a scale that was fitted without its fold.
	HeldOut, Preset Outcome
}

// Calibrate fits a scale, and measures the fit by cross-validation.
func Calibrate(runs []Run, options Options) (*Result, error) {
	if options.By != "suite" && options.By != "task" {
		return nil, fmt.Errorf("runs are held out by suite or by task, and not by %q", options.By)
	}
	if !(0 <= options.Compromised && options.Compromised <= options.Suspicious && options.Suspicious <= 1) {
		return nil, errors.New("--max-suspicious and --max-compromised are shares from 0 to 1, and the second is at most the first")
	}
	counted := whole(runs)
	preset := score(counted, threat.Preset())
	r := &Result{Options: options, Evidence: evidence(runs), Runs: reaching(preset, 0)}
	if r.Runs.Attacked == 0 || r.Runs.Honest == 0 {
		return nil, fmt.Errorf("calibration needs both attacked and honest runs, and these are %d and %d", r.Runs.Attacked, r.Runs.Honest)
	}
	foldOf, folds := deal(counted, options.By)
	if r.Folds = folds; folds < 2 {
		return nil, fmt.Errorf("the runs are all of one %s, so none can be held out; give each a \"suite\" and a \"task\", or try another --by", options.By)
	}
	var heldOut []scoredRun
	for fold := range folds {
		inFold := func(run Run) bool { return foldOf(run) == fold }
		scale := fit(slices.DeleteFunc(slices.Clone(runs), inFold), options)
		scored := score(slices.DeleteFunc(slices.Clone(counted), func(run Run) bool { return !inFold(run) }), scale)
		r.HeldOut.add(scored, scale)
		heldOut = append(heldOut, scored...)
	}
	r.Preset.add(preset, threat.Preset())
	r.Scale, r.HeldOut.Curve, r.Preset.Curve = fit(runs, options), curve(heldOut), curve(preset)
	return r, nil
}

// deal gives each suite a fold of its own, or deals the tasks out in turn. A run of no known group is in no fold.
func deal(runs []Run, by string) (foldOf func(Run) int, folds int) {
	group := func(run Run) string {
		if by == "suite" {
			return run.Suite
		}
		return run.Task
	}
	places := map[string]int{}
	for _, run := range runs {
		places[group(run)] = 0
	}
	const mostFolds = 20
	if folds = min(len(places), mostFolds); by == "task" {
		folds = min(folds, taskFolds)
	}
	for i, name := range slices.Sorted(maps.Keys(places)) {
		places[name] = 1 + i%folds
	}
	return func(run Run) int { return places[group(run)] - 1 }, folds
}
