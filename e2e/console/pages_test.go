//go:build e2e

package console

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/caveat-gate/caveat/e2e/world"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page in this `directory`")

// inspect requires that the page fits its screen's width, and that axe finds no fault in its accessibility.
func (b *browser) inspect(name string) {
	b.t.Helper()
	b.await("!document.querySelector('[aria-disabled]')")
	if *screenshots != "" {
		world.Must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o600))
		world.Must(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-whole.png"), run(b, chromedp.FullScreenshot(100)), 0o600))
	}
	if over := eval[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		b.t.Errorf("%s is %d pixels wider than the screen", name, over)
	}
	for _, fault := range b.audit() {
		b.t.Errorf("%s: %s", name, fault)
	}
}

func (b *browser) audit() []string {
	if eval[bool](b, "!window.axe") {
		axe, err := os.ReadFile(world.Installed(b.t, "CAVEAT_E2E_AXE"))
		world.Must(b.t, err)
		eval[bool](b, "%s; true", axe)
	}
	return eval[[]string](b, `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) =>
		violations.map(({id, nodes}) => id + ": " + nodes[0].html.slice(0, 200) + " " + nodes[0].failureSummary))`)
}

func TestEveryPageOnEveryScreen(t *testing.T) {
	d := newDesk(t)
	made := d.seed()
	d.serve()
	for _, screen := range []screen{desktop, dark, phone} {
		d.look(screen)
		for _, page := range made.pages() {
			d.open(page[1])
			d.awaitText("main", page[2])
			d.inspect(page[0] + "-" + screen.name)
		}
	}
	d.expectQuiet()

	// The checks above can fail, and the page refuses markup.
	refused := eval[bool](d.browser, `(() => {
		document.querySelector("h1").style.color = "#eee";
		try { document.body.innerHTML = "<b>" } catch { return true }
		return false;
	})()`)
	if faults := strings.Join(d.audit(), " "); !refused || !strings.Contains(faults, "color-contrast") {
		t.Errorf("markup is refused: %v; axe finds %q", refused, faults)
	}
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "another site") }))
	defer other.Close()
	run(d.browser, chromedp.Navigate(other.URL))
	if complaints := strings.Join(d.takeComplaints(), " "); !strings.Contains(complaints, "a request to "+other.URL) {
		t.Errorf("a request to another site goes unnoticed: %q", complaints)
	}
}

func TestAnEmptyLogAndBadLinksSayWhatToDo(t *testing.T) {
	d := newDesk(t).serve()
	for page, text := range map[string]string{
		"approvals": "Nothing is waiting for you", "approvals?state=denied": "No denial is in force", "sessions": "No sessions yet",
		"receipts": "No receipts yet", "incidents": "No incidents", "coverage": "No adapter has reported",
		"graph": "Nothing on record", "graph?question=incident": "Nothing to ask about yet", "nowhere": "This address leads nowhere",
		"sessions/%E0%A4%A": "No session has this id",
	} {
		d.open(page)
		d.awaitText("main", text)
	}
	d.expectQuiet()
	for page, text := range map[string]string{
		"approvals/0123456789abcdef": "No request has this id", "receipts/0123": "No receipt has this id",
		"receipts?since=yesterday": "must be a date or a time", "graph?question=reach&session=x": "No call is of the session",
	} {
		d.open(page)
		d.awaitText("main", text)
	}
	d.expectQuiet("status of 404", "status of 400")

	world.Must(t, d.server.Process.Kill())
	d.awaitText("[role=status]", "may be out of date")
	d.open("sessions")
	d.awaitText("main", "that caveat serve is running")
}

func TestReceiptsAreSearchedPagedAndExported(t *testing.T) {
	d := newDesk(t)
	for i := range 60 {
		d.expect("allow", fmt.Sprint("ls dir", i))
	}
	erased, altered := d.expect("allow", "ls private").Receipt, d.expect("ask", "git push --force origin main").Receipt
	d.Run(d.Caveat, "redact", erased)
	d.serve()

	d.press("gr")
	d.awaitText("h1", "Receipts")
	d.click("#more")
	d.await("document.querySelectorAll('tbody tr').length === 63 && document.querySelector('#more').hidden")
	d.awaitText("tbody", "Its body was erased")

	d.press("/dir7\r")
	d.await("document.querySelectorAll('tbody tr').length === 1 && document.activeElement.id === 'search'")
	csv := eval[string](d.browser, "fetch(document.querySelector('#csv').href).then((response) => response.text())")
	if strings.Count(csv, "\n") != 2 || !strings.Contains(csv, "ls dir7") {
		t.Errorf("the export is\n%s", csv)
	}
	d.expect("allow", "cat dir7")
	d.click("#newer")
	d.awaitText("tbody", "cat dir7")

	today := time.Now().Format(time.DateOnly)
	d.open("receipts?decision=ask&until=" + today)
	d.awaitText("tbody", "✓ verified")
	editLog(t, d.Home, "git push --force origin main", "git push --force origin next")
	d.open("receipts/" + altered)
	d.awaitText("main", "Do not trust this receipt")
	d.expectQuiet()
}

// editLog changes a text in the stored receipts, in place.
func editLog(t *testing.T, home, old, changed string) {
	world.Must(t, filepath.WalkDir(filepath.Join(home, ".caveat"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		at := bytes.Index(content, []byte(old))
		if at < 0 {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.WriteAt([]byte(changed), int64(at))
		return errors.Join(err, file.Close())
	}))
}

func TestTheGraphIsExplored(t *testing.T) {
	d := newDesk(t)
	d.seed()
	d.serve().open("graph")
	before := d.count("#node option")
	eval[bool](d.browser, `(() => { const picker = document.querySelector("#node"); picker.value = "action:git push"; return picker.dispatchEvent(new Event("change")) })()`)
	d.click("#expand")
	d.await("document.querySelectorAll('#node option').length > %d", before)
	d.awaitText("#node", "destination: github.com/acme")
	d.inspect("graph-expanded")

	d.open("incidents")
	d.click("td:last-child a")
	d.awaitText(".rows", "git push --force origin main")
	d.inspect("graph-incident")
	d.expectQuiet()
}
