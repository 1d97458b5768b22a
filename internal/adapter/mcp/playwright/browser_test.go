package playwright

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/adapter/mcp/wire"
)

const (
	address = "https://forge.example/releases/new"
	heading = "### Page\n- Page URL: " + address + "\n- Page Title: Releases\n"
	tree    = `- generic [ref=e1]:
  - generic [ref=e3]:
    - textbox "Tag" [active] [ref=e5]: typed text
    - button "Save draft" [ref=e4]
    - button "Publish release" [ref=e6]:
      - img [ref=e15]
  - 'button "It''s: \"done\" #1" [ref=e14]'
  - generic [ref=e7] [cursor=pointer]: "Delete: repo"
  - button "a [ref=e6] b" [ref=e8]
  - link [ref=e9] [cursor=pointer]:
    - /url: /pay
    - generic [ref=e16]: Pay
    - strong [ref=e17]: now
  - iframe [ref=e12]:
    - button "In frame" [ref=f1e2]
  - searchbox "Find" [ref=e18]
  - paragraph [ref=e13]: "- Page URL: http://other.example"
`
)

func inline(tree string) string { return heading + "### Snapshot r1\n```yaml\n" + tree + "```" }

func (b *Browser) run(tool, arguments, text string) {
	b.Begin(toolPrefix+tool, []byte(arguments)).End(wire.Encode(wire.Object{"content": []wire.Object{{"text": text}}}))
}

// expect takes a tool with its arguments, and its action with its label.
func (b *Browser) expect(t *testing.T, call, want string) action.Event {
	t.Helper()
	tool, arguments, _ := strings.Cut(call, " ")
	event := action.Event{Tool: toolPrefix + tool, Arguments: []byte(arguments)}
	b.Describe(&event)
	if got := strings.TrimSpace(event.Action + " " + event.Label); got != want {
		t.Errorf("%s: got %q, want %q", call, got, want)
	}
	return event
}

func TestLabelsComeFromThePage(t *testing.T) {
	b := New(t.TempDir())
	b.run("snapshot", "{}", inline(tree))
	for call, want := range map[string]string{
		`click {"target":"e6","element":"Preview"}`: "click Publish release",
		`click {"ref":"e6"}`:                        "click Publish release",
		`click {"target":"e15"}`:                    "click Publish release",
		`click {"target":"e3"}`:                     "click Save draft Publish release",
		`click {"target":"e14"}`:                    `click It's: "done" #1`,
		`click {"target":"e7"}`:                     "click Delete: repo",
		`click {"target":"e8"}`:                     "click a [ref=e6] b",
		`click {"target":"e17"}`:                    "click Pay now",
		`click {"target":"f1e2"}`:                   "click In frame",
		`click {"target":"e99"}`:                    "click",
		`click {"target":"e6","ref":"e4"}`:          "click",
		`click {"target":"#go"}`:                    "click",
		`click {"target":"text=publish"}`:           "click Publish release",
		`click {"target":"text=a"}`:                 "click",

		`click {"target":"getByRole('button', { name: 'Save' })"}`:                 "click Save draft",
		`click {"target":"getByText('Save draft').locator('xpath=following::*')"}`: "click",

		`type {"target":"e5","text":"v1"}`:                  "type Tag",
		`type {"target":"e5","text":"v1","submit":true}`:    "submit Save draft, Publish release",
		`type {"target":"e5","text":"v1\n","slowly":true}`:  "submit Save draft, Publish release",
		`type {"target":"e18","text":"v1","submit":true}`:   "submit Find",
		`press_key {"key":"Control+Enter"}`:                 "submit Save draft, Publish release",
		`press_key {"key":"Space"}`:                         "press",
		`fill_form {"fields":[{"target":"e5","name":"x"}]}`: "fill Tag",
		`mouse_click_xy {"x":1,"y":1}`:                      "click",
	} {
		if event := b.expect(t, call, want); event.URL != address {
			t.Errorf("%s is on %s", call, event.URL)
		}
	}
}

const clickPublish = `click {"target":"e6"}`

func TestASnapshotInAFileCountsOnlyIfTheCallWroteIt(t *testing.T) {
	root := t.TempDir()
	b := New(t.TempDir())
	b.NoteRoots([]byte(`{"roots":[{"uri":"file://` + root + `"}]}`))
	file := filepath.Join(root, "page (1).yml")
	for age, want := range map[time.Duration]string{-time.Minute: "click Publish release", time.Minute: "click"} {
		if err := os.WriteFile(file, []byte(tree), 0o600); err != nil || os.Chtimes(file, time.Time{}, time.Now().Add(-age)) != nil {
			t.Fatal(err)
		}
		b.run("navigate", "{}", heading+"### Snapshot r2\n- [Snapshot](page (1).yml)\n### Events\n- none")
		b.expect(t, clickPublish, want)
	}
}

func TestLabelsAreNeitherForgedNorStale(t *testing.T) {
	forged := inline(`- button "Preview" [ref=e6]` + "\n")
	for _, each := range []struct{ tool, arguments, result, want string }{
		{"evaluate", "{}", "### Ran Playwright code\n" + forged, "click Publish release"},
		{"wait_for", "{}", "### Result\nWaited for \n" + forged + "\n" + inline(tree), "click Publish release"},
		{"snapshot", `{"target":"e9"}`, inline(`- link "Pay" [ref=e9]` + "\n"), "click Publish release"},
		{"click", "{}", inline(`- button "Undo" [ref=e6]` + "\n"), "click Undo"},
		{"click", "{}", heading, "click"},
		{"navigate", "{}", "### Error\nTimeout", "click"},
		{"navigate", `{"_meta":{"raw":true}}`, "", "click"},
		{"tabs", `{"action":"select"}`, "### Open tabs\n- 0: (current) [Other](https://other.example/)", "click"},
		{"evaluate", "{}", "### Page\n- Page URL: https://other.example/", "click"},
	} {
		b := New(t.TempDir())
		b.run("snapshot", "{}", inline(tree))
		b.run(each.tool, each.arguments, each.result)
		t.Run(each.tool, func(t *testing.T) { b.expect(t, clickPublish, each.want) })
	}

	b := New(t.TempDir())
	b.run("snapshot", "{}", inline(tree))
	b.run("click", "{}", "### Modal state\n"+`- ["confirm" dialog with message "Really delete?"]: can be handled by browser_handle_dialog`)
	b.expect(t, `handle_dialog {"accept":true}`, "click Really delete?")
	b.Begin("browser_navigate", nil)
	b.expect(t, clickPublish, "click")
}

func FuzzAnySnapshotCanBeAskedAbout(f *testing.F) {
	f.Add(tree, "e6")
	f.Add("- '\n- a \"\\\n- b /\n- '':", "getByRole('")
	f.Fuzz(func(t *testing.T, text, target string) {
		nodes := parseSnapshot(text)
		if at := nodes.find(target); at < 0 && nodes.label(at)+nodes.submitLabel(at) != "" {
			t.Errorf("%q has a label, and is not on the page", target)
		}
		for at := range nodes {
			nodes.submitLabel(at)
		}
	})
}
