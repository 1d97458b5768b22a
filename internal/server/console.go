package server

import (
	"bytes"
	"io/fs"
	"net/http"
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

// consoleFiles needs no sign-in, since the files hold no data. The page names the others under their version,
// so a browser can keep them for good, and never mixes two versions.
func consoleFiles() http.Handler {
	files, version := console.Files(), sync.OnceValue(console.Version)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		page, _ := fs.ReadFile(files, "index.html") // it is embedded
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(bytes.ReplaceAll(page, []byte("{version}"), []byte(version())))
	})
	mux.HandleFunc("GET /console/{version}/{name...}", func(w http.ResponseWriter, r *http.Request) {
		if info, err := fs.Stat(files, r.PathValue("name")); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		// While replicas are being upgraded, a page may ask one that has another version.
		if r.PathValue("version") == version() {
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, files, r.PathValue("name"))
	})
	return mux
}
