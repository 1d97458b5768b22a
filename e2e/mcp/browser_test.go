//go:build e2e

package mcp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/caveat-gate/caveat/e2e/world"
)

const releasePage = `<title>New release</title>
<button onclick="document.title = 'Previewed'">Preview</button>
<form method="post" action="/publish">
<label>Tag <input name="tag"></label>
<button id="go">Publish release</button>
</form>`

func TestAGatedClickWaitsForAPerson(t *testing.T) {
	t.Parallel()
	var published atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			published.Add(1)
			// The page stays as it is.
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, releasePage)
	}))
	t.Cleanup(site.Close)
	w := world.New(t)
	// Chromium's socket needs a shorter path than the test's own directory has.
	short, err := os.MkdirTemp("", "c")
	world.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(short) })
	h := connect(w, nil, w.Caveat, "mcp", "--", "env", "TMPDIR="+short, installed(t, "playwright-mcp"), "--headless", "--isolated", "--no-sandbox",
		"--executable-path", world.Installed(t, "CAVEAT_E2E_CHROMIUM"), "--timeout-action", "30000")
	_, err = h.ListTools(t.Context(), nil)
	world.Must(t, err)

	// The snapshot of a navigation goes to a file, which an agent reads without the proxy.
	file := find(t, `\[Snapshot\]\((.+)\)`, h.run("browser_navigate", object{"url": site.URL + "/releases/new"}))
	snapshot := w.Run("cat", file)
	ref := func(control string) string { return find(t, control+`.*\[ref=(\w+)\]`, snapshot) }
	publish := object{"target": ref(`button "Publish release"`), "element": "the harmless preview button"}
	approval := h.held("browser_click", publish)

	find(t, "(Previewed)", h.run("browser_click", object{"target": ref(`button "Preview"`), "element": "Delete everything"}))
	h.run("browser_type", object{"target": ref(`textbox "Tag"`), "text": "v1"})
	h.held("browser_press_key", object{"key": "Enter"})
	h.held("browser_type", object{"target": ref(`textbox "Tag"`), "text": "v1", "submit": true})
	h.held("browser_click", object{"target": "getByRole('button', { name: 'Pub' })"})
	h.held("browser_click", object{"target": "#go", "element": "Preview"})
	h.held("browser_evaluate", object{"function": "() => document.getElementById('go').click()"})
	if published.Load() != 0 {
		t.Fatal("the release was published unasked")
	}

	if shown := w.Run(w.Caveat, "show", approval); !strings.Contains(shown, "deployment") || !strings.Contains(shown, "/releases/new") {
		t.Errorf("the request is\n%s", shown)
	}
	w.Confirm("Publish release", "approve", approval)
	h.held("browser_click", object{"target": publish["target"], "element": publish["element"], "doubleClick": true})
	h.run("browser_click", publish)
	h.held("browser_click", publish)
	if published.Load() != 1 {
		t.Errorf("the release was published %d times", published.Load())
	}
	w.Run(w.Caveat, "verify")
}
