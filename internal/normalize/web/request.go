// Package web judges HTTP requests, whichever program or runtime makes them.
package web

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/call"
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
	// System names the API that the host is declared to be, whatever its address.
	System string
	// Fields stand in for those of the body, where a tool or a page makes the request.
	Fields map[string]any
}

// method returns the method that is sent.
func (r *Request) method() string {
	switch {
	case r.Method != "":
		return strings.ToUpper(r.Method)
	case r.Body != "" || len(r.Files) > 0:
		return "POST"
	default:
		return "GET"
	}
}

func safe(method string) bool {
	return slices.Contains([]string{"GET", "HEAD", "OPTIONS", "PROPFIND", "TRACE"}, method)
}

// header returns the first value of a header, whose name is given in lower case.
func (r *Request) header(wanted string) string {
	for _, header := range r.Headers {
		if name, value := splitHeader(header); name == wanted {
			return value
		}
	}
	return ""
}

func splitHeader(header string) (name, value string) {
	name, value, _ = strings.Cut(header, ":")
	return strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
}

// authenticates reports whether a header or query field of this name is where a credential belongs.
func authenticates(name string) bool {
	name = strings.ToLower(name)
	return word.Known(name) && slices.ContainsFunc([]string{"auth", "token", "key", "cookie", "secret", "session", "signature", "password"},
		func(part string) bool { return strings.Contains(name, part) })
}

// parts separates the credentials that the request presents from everything else that it carries.
func (r *Request) parts() (credentials, payload string) {
	credentials, payload = r.URL.User+r.URL.Password, r.URL.Path+r.Body
	// An address that comes whole from a file tells its host nothing, but "data.example.com" does.
	if strings.Contains(r.URL.Host, ".") {
		payload += r.URL.Host
	}
	var presented, carried strings.Builder
	for _, header := range r.Headers {
		if name, _ := splitHeader(header); authenticates(name) {
			presented.WriteString(header)
		} else {
			carried.WriteString(header)
		}
	}
	for field := range strings.SplitSeq(r.URL.Query, "&") {
		if name, _, _ := strings.Cut(field, "="); among(name, "api_key|apikey|access_token|private_token|appid") {
			presented.WriteString(field)
		} else {
			carried.WriteString(field)
		}
	}
	return credentials + presented.String(), payload + carried.String()
}

// conceal hides the body and the credentials.
func (r *Request) conceal(c *call.Call) {
	Conceal(c, r.Body)
	Conceal(c, r.URL.Password)
	for _, header := range r.Headers {
		if name, value := splitHeader(header); authenticates(name) {
			Conceal(c, value)
		}
	}
	for field := range strings.SplitSeq(r.URL.Query, "&") {
		if name, value, _ := strings.Cut(field, "="); authenticates(name) || name == "sig" {
			Conceal(c, value)
		}
	}
}

// Conceal keeps a value out of receipts, unless it is only holes, which reveal nothing.
func Conceal(c *call.Call, value string) {
	if strings.ContainsFunc(value, func(r rune) bool { return word.Known(string(r)) }) {
		c.Conceal(value)
	}
}
