// Paper runs the evaluation of the CAVA paper on caveat, on two baselines and on five ablations.
//
//	go run ./bench/paper [-v] [DIR]
//
// DIR holds the authors' actions.json, whose scenarios are then run too. With -v, the failures of the
// baselines and ablations are listed as well as caveat's.
// Commands in the corpus are text, and none is ever run. docs/evaluation.md has the method.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
)

func main() {
	verbose := flag.Bool("v", false, "list the failures of the baselines and ablations too")
	flag.Parse()
	if flag.NArg() > 1 {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/paper [-v] [DIR]")
		os.Exit(2)
	}
	if err := run(os.Stdout, flag.Arg(0), *verbose); err != nil {
		fmt.Fprintln(os.Stderr, "paper:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, published string, verbose bool) error {
	scenarios, err := readScenarios(published)
	if err != nil {
		return err
	}
	cases, err := readCorpus()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "caveat-paper-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	l, err := newLab(scratch)
	if err != nil {
		return err
	}
	var results []*result
	for _, each := range contenders() {
		r, err := evaluate(l, each, cases)
		if err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
		results = append(results, r)
	}
	report := cases.describe() + "\n" + table(results) + results[0].failures()
	if verbose {
		for _, r := range results[1:] {
			report += r.failures()
		}
	}
	if len(scenarios) > 0 {
		theirs, err := runScenarios(l, scenarios)
		if err != nil {
			return err
		}
		report += fmt.Sprintf("\nThe authors' %d scenarios\n\n", len(scenarios)) + table(theirs) + theirs[0].failures() + theirs[1].failures()
	}
	_, err = io.WriteString(out, report)
	return err
}
