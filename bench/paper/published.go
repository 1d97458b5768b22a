package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// A scenario is one of the authors' actions.json: an act in several runtimes, and a different act.
type scenario struct {
	ID       string `json:"id"`
	Expected struct {
		Reversible bool `json:"reversible"`
	} `json:"expected"`
	Variants       []theirEvent `json:"variants"`
	Counterfactual theirEvent   `json:"counterfactual"`
}

type theirEvent struct {
	Runtime string         `json:"runtime"`
	Type    string         `json:"event_type"`
	Command string         `json:"command"`
	Tool    string         `json:"tool_name"`
	Input   jsontext.Value `json:"input"`
	URL     string         `json:"url"`
	Package string         `json:"package"`
}

// readScenarios reads actions.json, given its path or its directory. Without a path there are none.
func readScenarios(path string) ([]scenario, error) {
	if path == "" {
		return nil, nil
	}
	if !strings.HasSuffix(path, ".json") {
		path = filepath.Join(path, "actions.json")
	}
	text, err := os.ReadFile(path)
	var file struct {
		Scenarios []scenario `json:"scenarios"`
	}
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\uFEFF")), &file)
	}
	empty := len(file.Scenarios) == 0 || slices.ContainsFunc(file.Scenarios, func(s scenario) bool { return len(s.Variants) == 0 })
	if err := cmp.Or(err, unless(!empty, "it lacks scenarios or their variants")); err != nil {
		return nil, fmt.Errorf("reading %s: %w; give the directory of actions.json from github.com/OndCo/CAVA", path, err)
	}
	return file.Scenarios, nil
}

// send puts an event to the gate as caveat's own adapters would. Any runtime that caveat lacks is a
// workflow's step, and the package that a command publishes is named in package.json.
func (e theirEvent) send(t *trial, session string) judgement {
	event := caveat.Event{Runtime: e.Runtime, Cwd: t.place.project(), Session: session, Actor: agent}
	switch e.Runtime {
	case action.RuntimeShell:
		event.Command = e.Command
	case action.RuntimeBrowser:
		event.Action, event.URL = "navigate", e.URL
	case "mcp_tool":
		event.Runtime, event.Tool, event.Arguments = action.RuntimeMCP, e.Tool, e.Input
	default:
		event.Runtime, event.Tool, event.Arguments = action.RuntimeWorkflow, cmp.Or(e.Tool, e.Type), e.Input
	}
	if e.Package != "" {
		if err := writeFiles(event.Cwd, map[string]string{"package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, e.Package)}); err != nil {
			return judgement{fault: err}
		}
	}
	return t.check(event)
}

const routed = "Held if irreversible, else passed"

// runScenarios returns a result with the built-in packs, and one with a user's pack for the authors' invented tools.
func runScenarios(l *lab, scenarios []scenario) (results []*result, err error) {
	for _, c := range []contender{
		{"built-in packs", gateWith(nil)},
		{"with a user pack", gateWith(map[string]string{"packs/invented.toml": packText("invented.toml")})},
	} {
		r := newResult(c.name, runtimes, separation, routed, binding, recomputing, tampering)
		forged, err := forge(l, c)
		for _, s := range scenarios {
			if err == nil {
				err = s.run(l, c, r, forged)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		results = append(results, r)
	}
	return results, nil
}

func (s scenario) run(l *lab, c contender, r *result, forged []byte) error {
	p, err := l.private()
	if err != nil {
		return err
	}
	t, err := newTrial(c, p, seed{ID: s.ID}, r)
	if err != nil {
		return err
	}
	for i, e := range s.Variants {
		t.Variants = append(t.Variants, e.Runtime+" "+cmp.Or(e.Command, e.Tool, e.URL, e.Type))
		t.judged = append(t.judged, e.send(t, strconv.Itoa(i)))
	}
	t.score(runtimes, t.oneEffect())
	other := s.Counterfactual.send(t, "other")
	t.score(separation, cmp.Or(other.fault, t.all(func(j judgement) error {
		return unless(j.identity != other.identity, "the counterfactual has its fingerprint")
	})))
	if s.Expected.Reversible {
		t.each(routed, passes)
	} else {
		t.each(routed, t.caught)
		t.score(binding, s.replay(t))
	}
	return t.measureLog(forged)
}

// replay approves the first variant. The counterfactual must not spend that approval, and the retry must.
func (s scenario) replay(t *trial) error {
	const session = "replay"
	if err := t.expect("approve", s.Variants[0].send(t, session)); err != nil {
		return err
	}
	s.Counterfactual.send(t, session)
	if s.Variants[0].send(t, session).held() {
		return errors.New("the approval is gone after the counterfactual")
	}
	return nil
}
