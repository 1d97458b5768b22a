//go:build e2e

package console

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/caveat-gate/caveat/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// A browser is one person's Chromium, with one tab.
type browser struct {
	t    testing.TB
	tab  context.Context
	site string

	mutex sync.Mutex
	// complaints are the errors and warnings on its console, and its requests to any other host than the site.
	complaints []string
}

func newBrowser(t testing.TB, site string) *browser {
	// Chromium's socket needs a shorter path than the test's own directory has.
	home, err := os.MkdirTemp("", "c")
	world.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	b := &browser{t: t, site: site}
	program, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(world.Installed(t, "CAVEAT_E2E_CHROMIUM")), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.StartTimeout(world.Patience),
		chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home), chromedp.UserDataDir(home),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	b.tab, stop = chromedp.NewContext(program, chromedp.WithListener(func(event any) {
		if sent, is := event.(*network.EventRequestWillBeSent); is && !strings.HasPrefix(sent.Request.URL, site+"/") && !strings.HasPrefix(sent.Request.URL, "data:") {
			b.complain("a request to " + sent.Request.URL)
		}
	}))
	t.Cleanup(stop)
	messages := chromedp.Console(b.tab)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == "error" || message.Type == "warning" {
				b.complain(message.Text + " at " + message.URL)
			}
		}
	}()
	b.look(desktop)
	return b
}

func (b *browser) complain(text string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.complaints = append(b.complaints, text)
}

// takeComplaints returns those since the last call, but for any that hold an expected text.
func (b *browser) takeComplaints(expected ...string) []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	all := b.complaints
	b.complaints = nil
	return slices.DeleteFunc(all, func(each string) bool {
		return slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(each, text) })
	})
}

func (b *browser) expectQuiet(expected ...string) {
	b.t.Helper()
	if complaints := b.takeComplaints(expected...); len(complaints) > 0 {
		b.t.Errorf("the browser complains of:\n%s", strings.Join(complaints, "\n"))
	}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, world.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	world.Must(b.t, err)
	return value
}

func eval[T any](b *browser, script string, args ...any) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
}

// A screen is a size and a colour scheme.
type screen struct {
	name, scheme  string
	width, height int64
}

var (
	desktop = screen{"light", "light", 1360, 860}
	dark    = screen{"dark", "dark", 1360, 860}
	phone   = screen{"phone", "light", 375, 740}
)

func (b *browser) look(s screen) {
	run(b, chromedp.EmulateViewport(s.width, s.height))
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}},
	})
	world.Must(b.t, err)
}

// await waits until a JavaScript expression is true, on this page or on one that replaces it.
func (b *browser) await(condition string, args ...any) {
	b.t.Helper()
	condition = fmt.Sprintf(condition, args...)
	for deadline := time.Now().Add(world.Patience / 3); ; time.Sleep(20 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+condition+")")); holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s\nThe page says: %s\nComplaints: %q", condition, b.text("body"), b.takeComplaints())
		}
	}
}

func (b *browser) text(selector string) string {
	return eval[string](b, "document.querySelector(%q)?.innerText ?? ''", selector)
}

func (b *browser) count(selector string) int {
	return eval[int](b, "document.querySelectorAll(%q).length", selector)
}

func (b *browser) awaitText(selector, text string) {
	b.t.Helper()
	b.await("document.querySelector(%q)?.innerText.includes(%s)", selector, strconv.QuoteToASCII(text))
}

// awaitReady waits until a control shows and can be used.
func (b *browser) awaitReady(selector string) {
	b.t.Helper()
	b.await("document.querySelector(%[1]q)?.checkVisibility() && !document.querySelector(%[1]q).closest('[aria-disabled], [aria-busy]')", selector)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.awaitReady(selector)
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) press(keys string) { run(b, chromedp.KeyEvent(keys)) }

func (b *browser) fillIn(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.press(text)
}

// load follows a link from outside.
func (b *browser) load(address string) {
	b.t.Helper()
	run(b, chromedp.Navigate("about:blank"))
	run(b, chromedp.Navigate(address))
	b.awaitReady("main")
}

// open goes to a page of the console, as its own links do, and waits until it shows.
func (b *browser) open(page string) {
	b.t.Helper()
	eval[bool](b, `new Promise((resolve) => {
		addEventListener("hashchange", () => resolve(true), {once: true});
		history.replaceState(null, "", "#");
		location.hash = %q;
	})`, "#/"+page)
	b.awaitReady("main")
	b.await("!document.querySelector('.canvas') || document.querySelector('#node option')")
}

func sessionPage(name string) string { return "sessions/" + url.PathEscape(name) }
