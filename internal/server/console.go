package server

import (
	"net/http"
	"strings"
	"sync"

	"github.com/caveat-gate/caveat/internal/server/console"
)

// contentPolicy allows only the server's own files: no inline script or style, no eval, no outside host, and no framing.
// With no trusted type to be had, the browser also refuses to parse any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

func secured(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// consoleFiles needs no sign-in, since the files hold no data. A browser may keep them, but asks each
// time whether they have changed, so it never mixes two versions.
func consoleFiles() http.Handler {
	files, version := http.FileServerFS(console.Files()), sync.OnceValue(console.Version)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && strings.HasSuffix(r.URL.Path, "/") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", `"`+version()+`"`)
		files.ServeHTTP(w, r)
	})
}
