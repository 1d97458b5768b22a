package jsonedit

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAppendFollowsTheLayout(t *testing.T) {
	for text, want := range map[string]string{
		"{}\n":                          "{\n  \"new\": [\n    1\n  ]\n}\n",
		`{"a":1}`:                       `{"a":1,"new":[1]}`,
		"{\n\t\"a\": 1e3\n}":            "{\n\t\"a\": 1e3,\n\t\"new\": [\n\t\t1\n\t]\n}",
		"\uFEFF{\r\n \"a\": 1\r\n}\r\n": "\uFEFF{\r\n \"a\": 1,\r\n \"new\": [\r\n  1\r\n ]\r\n}\r\n",
	} {
		d, err := Parse([]byte(text))
		must(t, err)
		must(t, d.Append(d.Root, "new", []int{1}))
		if string(d.text) != want {
			t.Errorf("%q: got %q, want %q", text, d.text, want)
		}
	}
}

func TestRemove(t *testing.T) {
	for at, want := range []string{`[2, 3]`, `[1, 3]`, `[1, 2]`} {
		d, err := Parse([]byte(`[1, 2, 3]`))
		must(t, err)
		must(t, d.Remove(d.Root.Items()[at]))
		if string(d.text) != want {
			t.Errorf("got %s, want %s", d.text, want)
		}
	}
}

func TestFaultsGiveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n\"a\": 2}":  "line 3: duplicate",
		"{\n// why\n}":             "line 2: this file may not have comments",
		"\uFEFF{\n\"a\": [1,]\n}":  "line 2: JSON allows no comma",
		"{\n\"a\": {\n":            "the text ends too early",
		"{}\n\n{}":                 "line 3: more text follows",
		"\xff\xfe{\x00}\x00\n\x00": "line 1: invalid character",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestUpdateKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link.json"), filepath.Join(dir, "dotfiles", "real.json")
	must(t, os.Symlink("dotfiles/real.json", link))
	add := func(name string) {
		_, err := Strict.Update(link, func(d *Document) error { return d.Append(d.Root, name, true) })
		must(t, err)
	}
	add("first")
	must(t, os.Chmod(target, 0o640))
	add("second")

	d, err := Strict.Load(target)
	must(t, err)
	info, err := os.Stat(target)
	must(t, err)
	left, err := os.ReadDir(filepath.Dir(target))
	must(t, err)
	if _, err := os.Readlink(link); err != nil || len(d.Root.Items()) != 2 || info.Mode().Perm() != 0o640 || len(left) != 1 {
		t.Errorf("link: %v; text %s; mode %v; files %v", err, d.text, info.Mode(), left)
	}
}

func FuzzRemoveUndoesAppend(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":null}]}`, "\uFEFF{\r\n\t\"a\": \"\\u00e9\"\r\n}", ` [ 1 , 2 ] `, `{"a":1,}`, `{"a"}`, `[1}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := Parse(text)
		valid := jsontext.Value(bytes.TrimPrefix(text, []byte("\uFEFF"))).IsValid(jsontext.AllowInvalidUTF8(true))
		if valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if !valid || len(d.Root.Items()) == 0 || d.Root.Get("added") != nil {
			return
		}
		must(t, d.Append(d.Root, "added", []string{"x"}))
		items := d.Root.Items()
		must(t, d.Remove(items[len(items)-1]))
		if !bytes.Equal(d.text, text) {
			t.Errorf("got %q back", d.text)
		}
	})
}
