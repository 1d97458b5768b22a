package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/server/archive"
)

func TestConsoleIsServedToAnyoneAndCachedByVersion(t *testing.T) {
	s := newSite(t, Config{})
	fetch := func(path, known string) *http.Response {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL.String()+path, nil)
		request.Header.Set("If-None-Match", known)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response
	}
	for path, kind := range map[string]string{"/": "html", "/js/main.js": "javascript", "/vendor/cytoscape/cytoscape.esm.min.mjs": "javascript"} {
		got := fetch(path, `"older"`) //nolint:bodyclose // fetch has
		if got.StatusCode != http.StatusOK || !strings.Contains(got.Header.Get("Content-Type"), kind) || got.Header.Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%s: %s, with %v", path, got.Status, got.Header)
		}
		if again := fetch(path, got.Header.Get("ETag")); again.StatusCode != http.StatusNotModified { //nolint:bodyclose // fetch has
			t.Errorf("%s, unchanged: %s", path, again.Status)
		}
	}
	if got := fetch("/js/", ""); got.StatusCode != http.StatusNotFound { //nolint:bodyclose // fetch has
		t.Errorf("a directory: %s", got.Status)
	}
}

func TestReceiptsAreFoundByTheirSignals(t *testing.T) {
	s := newSite(t, Config{})
	s.expect(200, "POST", "/check", s.event("ls"))
	s.expect(200, "POST", "/check", s.event("caveat approve 0123456789abcdef"))
	for signal, want := range map[string]int{"any": 1, "policy_denied": 1, "secret_sent": 0} {
		if got := parse[archive.Page[archive.Receipt]](s.expect(200, "GET", "/receipts?signal="+signal, "")).Items; len(got) != want {
			t.Errorf("%s: got %d receipts, want %d", signal, len(got), want)
		}
	}
}
