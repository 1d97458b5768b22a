package graph

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/server/archive"
	"github.com/caveat-gate/caveat/internal/server/archive/archivetest"
	"github.com/caveat-gate/caveat/internal/server/archive/local"
	"github.com/caveat-gate/caveat/receipt"
)

const main = "github.com/acme/shop#refs/heads/main"

// A scene has one agent that pushed with approval yesterday and defied the gate today, and another that only asked. No command is run.
type scene struct {
	*local.Store
	t        *testing.T
	today    time.Time
	incident string
}

func newScene(t *testing.T) *scene {
	place := gatetest.New(t)
	s := &scene{Store: archivetest.Must(local.Open(place.Gate)), t: t}
	run := func(actor, session, command string) caveat.Verdict {
		return place.Gate.Check(caveat.Event{Runtime: action.RuntimeShell, Command: command, Cwd: place.Project, Actor: actor, Session: session, ID: command, Adapter: "check"})
	}
	approve := func(v caveat.Verdict) {
		archivetest.Must(s.Ledger().Approve(archivetest.Must(s.Ledger().Find(v.Approval)), false))
	}
	approve(run("bot", "yesterday", "git push origin main"))
	run("bot", "yesterday", "git push origin main")
	time.Sleep(2 * time.Millisecond)
	s.today = time.Now().Truncate(time.Millisecond)
	run("other", "elsewhere", "git push origin main")
	run("other", "elsewhere", "curl -T README.md 'https://files.example.net/a\"b&lt;\x1b'")
	run("bot", "today", "ls")
	run("bot", "today", "cat ~/.aws/credentials")
	approve(run("bot", "today", "terraform apply"))
	place.Gate.Check(caveat.Event{Kind: action.KindResult, Session: "today", ID: "cat ~/.aws/credentials"})
	s.incident = archivetest.Must(s.Receipts(t.Context(), archive.Query{Paging: archive.Paging{Limit: 1}})).Items[0].ID
	run("bot", "today", "echo afterwards")
	return s
}

// ask requires that each text is in the table, or with a ! before it that it is not.
func (s *scene) ask(q Question, texts ...string) *Graph {
	s.t.Helper()
	g, err := Ask(s.t.Context(), s, q)
	if err != nil {
		s.t.Fatalf("%+v: %v", q, err)
	}
	var table strings.Builder
	for _, row := range g.Rows {
		if fmt.Fprintln(&table, strings.Join(row, "|")); len(row) != len(g.Columns) {
			s.t.Errorf("%+v: the row %q does not fit %q", q, row, g.Columns)
		}
	}
	for _, text := range texts {
		if wanted, unwanted := strings.CutPrefix(text, "!"); strings.Contains(table.String(), wanted) == unwanted {
			s.t.Errorf("%+v: want %q in\n%s", q, text, &table)
		}
	}
	return g
}

func TestQuestions(t *testing.T) {
	s := newScene(t)
	s.ask(Question{}, "shared systems|git push|1 approved, 2 asked", "this machine|routine work|2 passed")
	s.ask(Question{Name: "reach", Session: "today"}, "this session|credentials", "an open lease||terraform apply", "in other sessions|shared systems|git push|"+main+"|1 approved", "!example.net")
	s.ask(Question{Name: "reach", Session: "elsewhere"}, "example.net", "!other sessions", "!lease")
	s.ask(Question{Name: "touched", System: "git"}, "bot|local|check|git push|"+main+"|1 approved, 1 asked", "other|local|check|git push|"+main+"|1 asked")
	s.ask(Question{Name: "touched", System: "git", Target: main}, "|yesterday|", "|elsewhere|", "!today")
	s.ask(Question{Name: "new", Since: s.today}, "files.example.net", "!acme/shop#")
	s.ask(Question{Name: "new"}, "files.example.net", main)
	s.ask(Question{Name: "incident", ID: s.incident}, "|passed|ls", "|asked|cat", "|approval mismatch|", "!afterwards", "!git push")
	s.ask(Question{Name: "risks"}, "OWASP ASI03 Identity and Privilege Abuse|credential exposure|1", "NIST AI 600-1 §2.4 Data Privacy|held data boundary|1", "incident approval mismatch|1")
	for q, class := range map[Question]error{
		{Name: "why"}: archive.ErrInvalid, {Name: "reach"}: archive.ErrInvalid, {Name: "around", Node: "x"}: archive.ErrInvalid,
		{Name: "reach", Session: "none"}: archive.ErrNotFound, {Name: "incident", ID: "0"}: archive.ErrNotFound,
	} {
		if _, err := Ask(t.Context(), s, q); !errors.Is(err, class) {
			t.Errorf("%+v: got %v", q, err)
		}
	}
}

func TestEveryNodeCanBeExplored(t *testing.T) {
	s, kinds, seen := newScene(t), map[Kind]bool{}, map[string]bool{}
	for queue := []Question{{}, {Name: "risks"}}; len(queue) > 0; queue = queue[1:] {
		g := s.ask(queue[0])
		if len(g.Rows) == 0 {
			t.Errorf("%+v has no answer", queue[0])
		}
		for _, edge := range g.Edges {
			if g.nodes[edge.From] == nil || g.nodes[edge.To] == nil {
				t.Errorf("%+v: the edge %+v is loose", queue[0], edge)
			}
		}
		for _, node := range g.Nodes {
			if !seen[node.ID] {
				seen[node.ID], kinds[node.Kind], queue = true, true, append(queue, Question{Name: "around", Node: node.ID})
			}
		}
	}
	if len(kinds) != 12 {
		t.Errorf("only these kinds were met: %v", slices.Sorted(maps.Keys(kinds)))
	}
}

func TestHostileTextStaysText(t *testing.T) {
	g := newGraph("a\x1b[2J", "Column")
	g.row("b\tc\n")
	g.pen(1, action.Ask).node(Destination, `"]; evil -> x [label="\N&lt;`)
	var text, dot bytes.Buffer
	if err := errors.Join(g.WriteText(&text), g.WriteDOT(&dot)); err != nil || strings.ContainsAny(text.String(), "\x1b\t") || strings.Count(text.String(), "\n") != 4 {
		t.Errorf("got %q, %v", &text, err)
	}
	if !strings.Contains(dot.String(), `"\"]; evil -> x [label=\"\\N&amp;lt;"`) {
		t.Errorf("got %s", &dot)
	}
	if _, err := exec.LookPath("dot"); err == nil {
		graphviz := exec.Command("dot", "-Tplain")
		graphviz.Stdin = &dot
		if plain, err := graphviz.Output(); err != nil || bytes.Count(plain, []byte("\nnode ")) != 1 {
			t.Errorf("Graphviz reads %s, %v", plain, err)
		}
	}
}

func TestTheMappingIsWhole(t *testing.T) {
	entries := []string{"incident " + receipt.Lost}
	for _, class := range receipt.Reportable() {
		entries = append(entries, "incident "+class)
	}
	for _, category := range action.Categories()[3:] {
		entries = append(entries, "held "+string(category))
	}
	for _, entry := range entries {
		if lookUp(entry) == "" {
			t.Errorf("%s maps to nothing", entry)
		}
	}
	for line := range strings.Lines(mapping) {
		if _, risks, found := strings.Cut(line, ": "); found && !strings.HasPrefix(line, "risk ") {
			for risk := range strings.FieldsSeq(risks) {
				if lookUp("risk "+risk) == "" {
					t.Errorf("%s has no name", risk)
				}
			}
		}
	}
}
