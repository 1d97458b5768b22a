package conformance

import (
	"bytes"
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/receipt"
)

var update = flag.Bool("update", false, "write the vectors again")

// published requires that a file of vectors is what the code makes today.
func published(t *testing.T, name string, content []byte) {
	t.Helper()
	path := filepath.Join("vectors", name)
	if *update {
		must(0, os.WriteFile(path, content, 0o644))
	}
	if stored, err := os.ReadFile(path); err != nil || !bytes.Equal(stored, content) {
		t.Errorf("%s is not what the code makes now; if that is meant, run go test ./conformance -update", path)
	}
}

// oneToALine writes a JSON array that is easy to compare.
func oneToALine[T any](items []T) []byte {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = string(must(json.Marshal(item)))
	}
	return []byte("[\n" + strings.Join(lines, ",\n") + "\n]\n")
}

type bundleVector struct {
	File    string  `json:"file"`
	Says    string  `json:"says"`
	Verdict verdict `json:"verdict"`
	Pins    []pin   `json:"pins,omitempty"`
}

type pin struct {
	Key        string `json:"key,omitzero"`
	Checkpoint string `json:"checkpoint,omitzero"`
	Holds      bool   `json:"holds"`
}

func (s story) vector(l *log) bundleVector {
	v := bundleVector{File: "bundles/" + s.name + ".jsonl", Says: s.says, Verdict: verdict{Intact: true, Checkpoint: l.tree.Checkpoint().String()}}
	if line, _, fails := strings.Cut(s.settings["fails"], " "); fails {
		v.Verdict = verdict{Line: must(strconv.ParseInt(line, 10, 64))}
	}
	for _, setting := range []string{"holds", "refuses"} {
		for value := range strings.FieldsSeq(l.expand(s.settings[setting])) {
			each := pin{Key: value, Holds: setting == "holds"}
			if strings.Contains(value, ":") {
				each.Key, each.Checkpoint = "", value
			}
			v.Pins = append(v.Pins, each)
		}
	}
	return v
}

func TestBundleVectors(t *testing.T) {
	var all []bundleVector
	for _, s := range stories() {
		text, l := s.write(nil)
		v, bundle := s.vector(l), []byte(text)
		all = append(all, v)
		published(t, v.File, bundle)
		_, cause, _ := strings.Cut(s.settings["fails"], " ")
		if got, err := verify(bundle, receipt.Pins{}); got != v.Verdict || err != nil && !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %+v (%v), want %+v (%s)", s.name, got, err, v.Verdict, cause)
		}
		for _, each := range v.Pins {
			var pins receipt.Pins
			if each.Key != "" {
				pins.Key = must(hex.DecodeString(each.Key))
			} else {
				pins.Checkpoints = append(pins.Checkpoints, must(receipt.ParseCheckpoint(each.Checkpoint)))
			}
			if got, err := verify(bundle, pins); got.Intact != each.Holds {
				t.Errorf("%s with %+v: %v", s.name, each, err)
			}
		}
	}
	published(t, "bundles.json", oneToALine(all))
	if files := must(os.ReadDir("vectors/bundles")); len(files) != len(all) {
		t.Errorf("there are %d stories and %d bundles; delete those whose story is gone", len(all), len(files))
	}
}

func TestActVectors(t *testing.T) {
	type vector struct {
		Says string `json:"says"`
		// Bytes are the push's branch in hex, and Text is how an act spells them.
		Bytes       string         `json:"bytes,omitzero"`
		Text        string         `json:"text,omitzero"`
		Act         jsontext.Value `json:"act"`
		Canonical   string         `json:"canonical"`
		Fingerprint string         `json:"fingerprint"`
		EffectKey   string         `json:"effect_key"`
	}
	var all []vector
	add := func(v vector) {
		canonical := must(action.Canonical(v.Act))
		v.Canonical, v.Fingerprint, v.EffectKey = string(canonical), action.Fingerprint(canonical), must((&receipt.Body{Act: v.Act}).DecodeAct()).EffectKey()
		all = append(all, v)
	}
	for _, each := range [][2]string{
		{"plain text", "main"}, {"what JSON must escape", "\"\\\b\f\n\r\t\x00\x1f"}, {"what it must not", "/<>&\x7f\u0080\u2028\u2029\uFEFF\uFFFD"},
		{"a composed letter", "\u00e9"}, {"the same letter, decomposed", "e\u0301"}, {"astral text", "😀𝄞\U0010FFFF"},
		{"Latin-1, which is not UTF-8", "caf\xe9"}, {"a character cut short", "\xf0\x9f\x98"}, {"an overlong form", "\xc0\xaf"},
		{"a surrogate in three bytes", "\xed\xa0\x80"}, {"the escape itself", "caf\uFDEFe9"},
	} {
		act := push(action.Exact(each[1]))
		add(vector{Says: each[0], Bytes: hex.EncodeToString([]byte(each[1])), Text: action.Exact(each[1]), Act: must(act.Encode())})
	}
	read := action.Action{Category: action.Observation, System: "filesystem", Operation: "read", Reversibility: action.Reversible}
	main, next := push("main").Actions[0], push("next").Actions[0]
	detailed := main
	detailed.Executable, detailed.Subject, detailed.Params, detailed.Traits = "git", "deploy", []string{"force=true"}, []action.Trait{action.Protected}
	for _, each := range []struct {
		says    string
		actions []action.Action
	}{
		{"no action", nil}, {"only an observation, with no target", []action.Action{read}},
		{"observations and repeats leave the effect key as it is", []action.Action{read, main, main}},
		{"two effects", []action.Action{main, next}}, {"the same two, in the other order", []action.Action{next, main}},
		{"every optional member", []action.Action{detailed}},
	} {
		act := push("main")
		act.Actions, act.Source, act.Inputs = each.actions, "hmac:00", []action.Input{{Name: "HEAD", Value: "1a2b3c4"}}
		act.Flow = action.Step{Op: action.OpAnd, Steps: []action.Step{{Op: action.OpNothing}, act.Flow}, Dir: "/shop", Env: []string{"A=1"}, Redirects: []string{">log"}}
		add(vector{Says: each.says, Act: must(act.Encode())})
	}
	add(vector{Says: "members out of order, and unknown ones, whose names sort by UTF-16", Act: jsontext.Value(
		`{"schema":"caveat.act/1","\uFB33":"","😀":"","9":"","10":"","runtime":"shell","flow":{"op":"nothing"},"coverage":"full","actions":[]}`)})
	published(t, "acts.json", oneToALine(all))
}

func TestTreeVectors(t *testing.T) {
	type vector struct {
		// Leaf is the last of the tree's leaves.
		Leaf  string         `json:"leaf,omitzero"`
		Size  int64          `json:"size"`
		Root  receipt.Hash   `json:"root"`
		Peaks []receipt.Hash `json:"peaks"`
		// Since leads from this tree to the last one.
		Since []receipt.Subtree `json:"since"`
	}
	const leaves = 21
	_, l := story{}.write(nil)
	for i := range leaves {
		l.add(entry{kind: "prompt", body: fmt.Sprintf(`{"text":"%d"}`, i)})
	}
	var all []vector
	for size := range leaves + 1 {
		bridge := bridgeOver(l.receipts, size)
		v := vector{Size: bridge.Size, Root: bridge.Checkpoint().Root, Peaks: bridge.Peaks, Since: bridge.Since}
		if size > 0 {
			v.Leaf = string(l.receipts[size-1].Leaf())
		}
		all = append(all, v)
	}
	published(t, "trees.json", oneToALine(all))
}
