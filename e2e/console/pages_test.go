//go:build e2e

package console

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/caveat-gate/caveat/e2e/world"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page in this `directory`")

// inspect requires that the page fits its screen's width, and that axe finds no fault in its accessibility.
func (b *browser) inspect(name string) {
	b.t.Helper()
	if *screenshots != "" {
		world.Must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), run(b, chromedp.FullScreenshot(100)), 0o600))
	}
	if over := eval[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		b.t.Errorf("%s is %d pixels wider than the screen", name, over)
	}
	if eval[bool](b, "!window.axe") {
		axe, err := os.ReadFile(world.Installed(b.t, "CAVEAT_E2E_AXE"))
		world.Must(b.t, err)
		eval[bool](b, "%s; true", axe)
	}
	const audit = `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) =>
		violations.map(({id, nodes}) => id + ": " + nodes[0].html.slice(0, 200) + " " + nodes[0].failureSummary))`
	for _, fault := range eval[[]string](b, audit) {
		b.t.Errorf("%s: %s", name, fault)
	}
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
}
