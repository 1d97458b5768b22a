// Package web judges HTTP requests, whichever program or runtime makes them.
package web

import (
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A Request is one HTTP request. Its strings are words.
type Request struct {
	// Method defaults to POST if there is a body or a file, and else to GET.
	Method string
	URL    URL
	// Headers are each "Name: value".
	Headers []string
	// Body is JSON, form fields ("a=1&b=2") or any other text.
	Body string
	// Files are the paths whose content is sent.
	Files []string
	// Via is the host that really receives the request, where a proxy or an override changes that.
	Via string
}

// Judge records what a request does, and returns the response as a word, on which the call's
// output then draws. It conceals the body and binds the files, but leaves the step to the caller.
func Judge(c *call.Call, r Request) string {
	r.Method = strings.ToUpper(r.Method)
	if r.Method == "" {
		r.Method = "GET"
		if r.Body != "" || len(r.Files) > 0 {
			r.Method = "POST"
		}
	}
	c.Conceal(r.Body)
	for _, path := range r.Files {
		r.Body += files.Send(c, path)
	}
	a := action.Action{Category: action.Observation, System: "http", Operation: strings.ToLower(r.Method), Target: r.URL.Place()}
	if r.Method != "GET" && r.Method != "HEAD" {
		a.Category, a.Summary = action.DataBoundary, "sends a "+r.Method+" request to "+a.Target
		if r.Method == "DELETE" {
			a.Category = action.Destructive
		}
		if c.Loopback(r.URL.hostName()) && len(r.URL.segments()) >= 0 {
			a.Traits = []action.Trait{action.Local}
		}
	}
	c.Do(a)
	c.Draws(word.Network)
	return word.Network
}
