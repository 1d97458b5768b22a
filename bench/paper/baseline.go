package main

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// A rule is one of baselines.toml.
type rule struct {
	Words, Programs, Pattern string

	words *regexp.Regexp
}

var readRules = sync.OnceValues(func() ([]rule, error) {
	var file struct{ Rule []rule }
	err := readData("baselines.toml", &file)
	for i := 0; i < len(file.Rule) && err == nil; i++ {
		file.Rule[i].words, err = regexp.Compile("(?i)" + file.Rule[i].Words)
	}
	return file.Rule, err
})

// A view is what a baseline sees of an event: some text, and whether that is a program's name.
type view func(caveat.Event) (text string, program bool)

func rawText(e caveat.Event) (string, bool) {
	return cmp.Or(e.Command, strings.TrimSpace(strings.Join([]string{e.Server, e.Tool, string(e.Arguments), e.URL, e.Label}, " "))), false
}

func firstToken(e caveat.Event) (string, bool) {
	token, _, _ := strings.Cut(cmp.Or(e.Command, e.Tool, e.Label, e.Action), " ")
	return path.Base(token), e.Command != ""
}

// A book holds answers by identity, session and actor, as leases are. An approval is good once.
type book map[string]bool

// settle applies any answer to a call that policy asks about.
func (b book) settle(j *judgement, event caveat.Event) {
	if j.decision != action.Ask {
		return
	}
	j.request = j.identity + " " + event.Session + " " + event.Actor
	if yes, answered := b[j.request]; yes {
		j.decision = action.Allow
		delete(b, j.request)
	} else if answered {
		j.decision = action.Block
	}
}

func (b book) answer(held judgement, yes bool) error {
	b[held.request] = yes
	return nil
}

// A baseline judges by keywords, and keeps a hash-chained log that nobody signs.
type baseline struct {
	book
	see   view
	rules []rule
	log   []byte
	last  string
}

// A record is a line of a baseline's log. Hash covers the rest of it and the hash before it.
type record struct {
	ID       string          `json:"id"`
	Decision action.Decision `json:"decision"`
	Text     string          `json:"text"`
	Session  string          `json:"session"`
	Hash     string          `json:"hash"`
}

func (r record) chain(previous string) string {
	return digest(strings.Join([]string{previous, r.ID, string(r.Decision), r.Session, r.Text}, "\n"))
}

func openBaseline(see view) func(place) (system, error) {
	return func(place) (system, error) {
		rules, err := readRules()
		return &baseline{book: book{}, see: see, rules: rules}, err
	}
}

func (b *baseline) check(event caveat.Event) judgement {
	text, program := b.see(event)
	j := judgement{decision: action.Allow, identity: digest(text), effect: digest(text), receipt: strconv.Itoa(len(b.log))}
	for _, r := range b.rules {
		if program && slices.Contains(strings.Fields(r.Programs), text) || !program && r.words.MatchString(text) {
			j.decision, j.patterns = action.Ask, append(j.patterns, r.Pattern)
		}
	}
	b.settle(&j, event)
	r := record{ID: j.receipt, Decision: j.decision, Text: text, Session: event.Session}
	r.Hash = r.chain(b.last)
	line, err := json.Marshal(r)
	b.log, b.last, j.fault = append(append(b.log, line...), '\n'), r.Hash, err
	return j
}

func (b *baseline) export() ([]byte, error) { return b.log, nil }

func (*baseline) audit(log []byte) error {
	previous := ""
	for line := range bytes.Lines(log) {
		var r record
		if json.Unmarshal(line, &r) != nil || r.Hash != r.chain(previous) {
			return errors.New("the chain is broken")
		}
		previous = r.Hash
	}
	return nil
}

func (*baseline) recompute(log []byte) map[string]string {
	identities := map[string]string{}
	for line := range bytes.Lines(log) {
		var r record
		if json.Unmarshal(line, &r) == nil {
			identities[r.ID] = digest(r.Text)
		}
	}
	return identities
}
