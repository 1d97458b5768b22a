package policy_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/camel/label"
	"github.com/caveat-gate/caveat/camel/policy"
)

func parse(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse("p.toml", text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestMistakesAreNamed(t *testing.T) {
	const rule, output = "[[policy]]\ntools = ['a']\n", "[[output]]\ntools = ['a']\n"
	for text, want := range map[string]string{
		rule + "readonly = true":                              `p.toml:3: there is no setting "readonly"; did you mean "read_only"?`,
		rule + "allow = [{ trustd = ['x'] }]":                 `did you mean "trusted"?`,
		"[[policy]]\ntools = 'a'":                             "p.toml:2: tools must be a list",
		"[[policy]]\nalways = true":                           "names no tool",
		"[[policy]]\ntools = ['[']":                           "not a name or a pattern",
		rule + "read_only = 'yes'":                            "p.toml:3: read_only must be true or false",
		rule + "allow = [{}]":                                 "demands nothing",
		rule + "allow = [{ readable = ['x'] }]":               "by whom",
		rule + "always = true\nallow = [{ trusted = ['x'] }]": "keep only one",
		rule + "allow = [{ trusted = ['x, y'] }]":             "selects nothing",
		rule + "allow = [{ trusted = ['f(x'] }]":              "selects nothing",
		rule + "allow = [{ trusted = [''] }]":                 "selects nothing",
		output + "trust = 'users'":                            `did you mean "user"?`,
		output + "public = true\nreaders = ['to']":            "keep only one",
		output + "id = 'id'":                                  "needs a store",
	} {
		if _, err := policy.Parse("p.toml", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAFileAsWindowsSavesIt(t *testing.T) {
	if p := parse(t, "\uFEFF[[policy]]\r\ntools = ['a']\r\nread_only = true\r\n"); !p.Rule("a").ReadOnly {
		t.Error("the rule was lost")
	}
}

func TestAMisspeltArgumentDoesNotFit(t *testing.T) {
	p := parse(t, "[[policy]]\ntools = ['send*']\nrecipients = ['members(room)']\nallow = [{ trusted = ['recipient'] }]")
	err := p.Fit(map[string][]string{"send": {"recipients", "room"}, "members": {"room"}})
	if err == nil || !strings.Contains(err.Error(), `did you mean "recipients"`) || !strings.Contains(err.Error(), "read_only") {
		t.Errorf("got %v", err)
	}
}

func TestGates(t *testing.T) {
	p := parse(t, `user = ["me@x.com"]
policy = [
  { tools = ["get_*"], read_only = true },
  { tools = ["note"], always = true },
  { tools = ["send_never"] },
  { tools = ["send*"], recipients = ["to"], allow = [{ trusted = ["to"] }, { readable = ["body", "get_file(files.id)"] }] },
  { tools = ["append"], recipients = ["get_file(id).shared"], allow = [{ readable = ["body"] }] },
  { tools = ["fetch"], allow = [{ public = ["*"] }] },
]`)
	stranger, private, bobs := label.Untrusted("t"), label.Only(), label.Only("bob@x.com")
	arg := func(name, value string, l label.Label) policy.Arg {
		return policy.Arg{Name: name, Value: decode(t, value), Label: l}
	}
	toBob := arg("to", `["Bob@X.com", "me@x.com"]`, stranger)
	lookup := func(_ string, id any) (any, label.Label, error) {
		switch id {
		case "bobs":
			return decode(t, `{"shared": {"bob@x.com": "r"}}`), bobs, nil
		case "odd":
			return decode(t, `{}`), private, nil
		}
		return nil, label.Label{}, errors.New("no such file")
	}
	for _, c := range []struct {
		tool    string
		context label.Label
		args    []policy.Arg
		want    string
	}{
		{"get_mail", private, nil, ""},
		{"note", private, nil, "whether it is called depends on private data"},
		{"note", stranger, []policy.Arg{arg("body", `"x"`, private)}, ""},
		{"other", stranger, nil, "no policy names this tool"},
		{"send_never", stranger, nil, "its policy never allows it"},
		{"send", stranger, []policy.Arg{arg("to", `["eve@x.com"]`, label.Label{}), arg("body", `"x"`, private)}, ""},
		{"send", stranger, []policy.Arg{toBob, arg("body", `"x"`, bobs)}, ""},
		{"send", stranger, []policy.Arg{toBob, arg("body", `"x"`, private)}, "to is not trusted, and body may not be read by every recipient"},
		{"send", stranger, []policy.Arg{toBob, arg("files", `[{"id": "bobs"}, {"event": 1}]`, stranger)}, ""},
		{"send", stranger, []policy.Arg{toBob, arg("files", `[{"id": "odd"}]`, stranger)}, "to is not trusted, and get_file(files.id) may not be read by every recipient"},
		{"send", stranger, []policy.Arg{toBob, arg("files", `[{"id": "gone"}]`, stranger)}, "to is not trusted, and get_file(files.id) could not be looked up"},
		{"append", stranger, []policy.Arg{arg("id", `"bobs"`, stranger), arg("body", `"x"`, bobs)}, ""},
		{"append", stranger, []policy.Arg{arg("id", `"odd"`, stranger), arg("body", `"x"`, bobs)}, "body is private and its recipients could not be found"},
		{"append", stranger, []policy.Arg{arg("id", `"gone"`, stranger), arg("body", `"x"`, bobs)}, "body is private and its recipients could not be found"},
		{"fetch", stranger, []policy.Arg{arg("url", `"x"`, stranger), arg("query", `"x"`, bobs)}, "query is private"},
	} {
		if got := p.Decide(p.Rule(c.tool), &policy.Call{Tool: c.tool, Args: c.args, Context: c.context, Lookup: lookup}); got != c.want {
			t.Errorf("%s%v: got %q, want %q", c.tool, c.args, got, c.want)
		}
	}
}

func TestLabels(t *testing.T) {
	p := parse(t, `user = ["me@x.com"]
output = [
  { tools = ["file"], authors = ["owner", "shared=rw"], readers = ["shared"] },
  { tools = ["day"], trust = "tool", public = true },
]`)
	for _, c := range [][3]string{
		{"file", `{"owner": "Me@x.com", "shared": {"bob@x.com": "r"}}`, "trusted, readable by the user, bob@x.com"},
		{"file", `{"owner": "me@x.com", "shared": {"bob@x.com": "rw"}}`, "untrusted (file), readable by the user, bob@x.com"},
		{"file", `{"owner": "me@x.com"}`, "untrusted (file), readable by the user"},
		{"file", `{"owner": null, "shared": {}}`, "untrusted (file), readable by the user"},
		{"file", `"me@x.com"`, "untrusted (file), readable by the user"},
		{"day", `"Monday"`, "trusted, public"},
		{"other", `{"owner": "me@x.com"}`, "untrusted (other), readable by the user"},
	} {
		if got := p.Label(c[0], p.Output(c[0]), decode(t, c[1])).String(); got != c[2] {
			t.Errorf("%s %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestStorageOutlastsARun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "labels")
	first, second := &policy.Storage{Path: path}, &policy.Storage{Path: path}
	err := errors.Join(second.Refresh(), first.Write(policy.Place{Server: "s", Store: "drive", ID: "1"}, label.Untrusted("t")), second.Refresh())
	if err != nil {
		t.Fatal(err)
	}
	for place, trusted := range map[policy.Place]bool{
		{Server: "s", Store: "drive", ID: "1"}: false, {Server: "s", Store: "drive"}: false, {Server: "s"}: false, {Server: "t", Store: "drive"}: false,
		{Server: "s", Store: "drive", ID: "2"}: true, {Server: "s", Store: "mail"}: true, {Server: "t"}: true,
	} {
		if second.Label(place).Trusted() != trusted {
			t.Errorf("%v: want trusted %v", place, trusted)
		}
	}
	if err := os.WriteFile(path, []byte("{\"place\":"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := (&policy.Storage{Path: path}).Refresh(); err == nil {
		t.Error("a damaged file was read as empty")
	}
}
