package gateway

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// methodField makes Rails, Laravel, Spring and Express act on another method.
const methodField = "_method"

const byteOrderMark = "\uFEFF"

// checkBody refuses a body that servers would read in different ways. It returns the boundary of a multipart one.
func checkBody(method, contentType string, body []byte) (boundary string, refusal *problem) {
	if len(body) == 0 {
		return "", nil
	}
	kind, parameters, err := mime.ParseMediaType(contentType)
	if contentType != "" && err != nil {
		return "", ambiguous("has a Content-Type that cannot be read")
	}
	if charset := strings.ToLower(parameters["charset"]); charset != "" && !word.Listed("utf-8 utf8 us-ascii iso-8859-1", charset) {
		return "", refused(http.StatusUnsupportedMediaType, "caveat does not judge a body in this charset. Send it as UTF-8.")
	}
	declared := kind == "application/json" || strings.HasSuffix(kind, "+json")
	form := kind == "" && method == http.MethodPost || kind == "application/x-www-form-urlencoded"
	start := bytes.TrimLeft(bytes.TrimPrefix(body, []byte(byteOrderMark)), " \t\r\n")
	switch looksJSON := len(start) > 0 && (start[0] == '{' || start[0] == '['); {
	case strings.HasPrefix(kind, "multipart/"):
		return parameters["boundary"], checkParts(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]))
	case looksJSON && form && bytes.Contains(body, []byte("&")) && bytes.Contains(body, []byte("=")):
		return "", ambiguous("could be JSON or a form; give its true Content-Type")
	case declared || looksJSON:
		// Many servers read JSON whatever it is labelled as.
		return "", checkJSON(body, declared || form)
	case form:
		return "", checkFields(string(body))
	}
	return "", nil
}

// fixBoundary respells a multipart body with one boundary, since a client draws a new one for each try.
// It does so only where the boundary is plainly a delimiter and nothing else.
func fixBoundary(contentType, body, boundary string) (string, string) {
	const fixed = "caveat-boundary"
	start, named := strings.CutSuffix(contentType, "boundary="+boundary)
	inner, opened := strings.CutPrefix(body, "--"+boundary+"\r\n")
	inner, closed := strings.CutSuffix(strings.TrimSuffix(inner, "\r\n"), "\r\n--"+boundary+"--")
	parts := strings.Split(inner, "\r\n--"+boundary+"\r\n")
	if !named || !opened || !closed || strings.Contains(body, fixed) || strings.Count(inner, boundary) != len(parts)-1 {
		return contentType, body
	}
	return start + "boundary=" + fixed, "--" + fixed + "\r\n" + strings.Join(parts, "\r\n--"+fixed+"\r\n") + "\r\n--" + fixed + "--\r\n"
}

func ambiguous(how string) *problem {
	return refused(http.StatusBadRequest, "Servers would read this request in different ways, since its body "+how+".")
}

func overridden() *problem {
	return refused(http.StatusBadRequest, "Some servers obey the "+methodField+" field and others ignore it. Send the real method.")
}

// checkFields looks through a query or a form.
func checkFields(form string) *problem {
	for field := range strings.FieldsFuncSeq(form, func(r rune) bool { return r == '&' || r == ';' }) {
		name, _, _ := strings.Cut(field, "=")
		if plain, err := url.QueryUnescape(name); err == nil && overridesMethod(plain) {
			return overridden()
		}
	}
	return nil
}

// overridesMethod knows that PHP reads a dot in a name as an underscore, and that Google's APIs have a field of their own.
func overridesMethod(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(strings.TrimLeft(name, " ")), "[")
	return name == methodField || name == ".method" || name == "$httpmethod" || word.Listed(overrides, name)
}

func checkParts(parts *multipart.Reader) *problem {
	for {
		part, err := parts.NextRawPart()
		switch {
		case err == io.EOF: // a wrapped one means that the body is cut short
			return nil
		case err != nil:
			return ambiguous("is not the multipart that it claims to be")
		case overridesMethod(part.FormName()):
			return overridden()
		}
	}
}

// checkJSON takes several values in a row, as bulk APIs do. Unless strict, what is not JSON at all passes as data.
func checkJSON(body []byte, strict bool) *problem {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for {
		refusal, err := checkValue(decoder)
		switch {
		case refusal != nil, errors.Is(err, io.EOF):
			return refusal
		case errors.Is(err, jsontext.ErrDuplicateName):
			return ambiguous("repeats a member's name; give each once")
		case err != nil && strict:
			return ambiguous("is not valid JSON in UTF-8, without a byte order mark")
		case err != nil:
			return nil
		}
	}
}

// checkValue compares the outermost names without their case, as Go's and .NET's servers do.
// Deeper ones are often a user's own, such as HTTP_PROXY beside http_proxy.
func checkValue(decoder *jsontext.Decoder) (*problem, error) {
	// A batch is stepped into and out of, so that each of its requests is a value.
	if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
		_, err := decoder.ReadToken()
		return nil, err
	}
	if decoder.PeekKind() != '{' {
		return nil, decoder.SkipValue()
	}
	_, err := decoder.ReadToken()
	for seen := map[string]bool{}; err == nil; {
		var name jsontext.Token
		if name, err = decoder.ReadToken(); err != nil || name.Kind() == '}' {
			break
		}
		folded := strings.ToLower(strings.ToUpper(name.String()))
		if seen[folded] {
			return ambiguous("has members whose names differ only in case; give each once"), nil
		}
		if seen[folded] = true; folded == methodField {
			return overridden(), nil
		}
		err = decoder.SkipValue()
	}
	return nil, err
}
