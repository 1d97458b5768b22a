package web

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/normalize/member"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// fields returns the members of a JSON body, or the fields of a form, with those of the query.
func (x *exchange) fields() map[string]any {
	if x.parsed != nil {
		return x.parsed
	}
	if x.parsed = x.Fields; x.parsed != nil {
		return x.parsed
	}
	x.parsed = map[string]any{}
	form, body, format := x.URL.Query, strings.TrimLeft(x.Body, " \t\r\n\uFEFF"), strings.ToLower(x.header("content-type"))
	x.garbled = strings.HasPrefix(format, "multipart/") || strings.Contains(format, "utf-16") || !among(x.header("content-encoding"), "|identity")
	isJSON := strings.HasPrefix(body, "{")
	if isJSON && !readMembers(body, x.parsed) {
		x.garbled = x.garbled || word.Known(body)
	}
	if !isJSON || strings.Contains(format, "urlencoded") { // one text can be both
		form += "&" + body
	}
	for field := range strings.SplitSeq(form, "&") {
		if name, value := splitField(field); name != "" {
			if earlier, repeated := x.parsed[name]; repeated && earlier != any(value) {
				value = word.Unknown // servers disagree on which one counts
			}
			x.parsed[name] = value
		}
	}
	return x.parsed
}

// readMembers reports whether a JSON object is valid. A long member stays text, since building it would be most of the work, and is seldom of use.
func readMembers(object string, into map[string]any) bool {
	const long = 4 << 10
	var members map[string]jsontext.Value
	if json.Unmarshal([]byte(object), &members) != nil {
		return false
	}
	for name, text := range members {
		var value any
		if len(text) > long && text.Kind() != '"' && name != "variables" {
			value = text
		} else if json.Unmarshal(text, &value) != nil {
			clear(into)
			return false
		}
		into[name] = value
	}
	return true
}

func splitField(field string) (name, value string) {
	name, value, _ = strings.Cut(strings.ReplaceAll(field, "+", " "), "=")
	return Unescape(name), Unescape(value)
}

// Field returns the first value of a field of the query, or "".
func (u URL) Field(wanted string) string {
	for field := range strings.SplitSeq(u.Query, "&") {
		if name, value := splitField(field); name == wanted {
			return value
		}
	}
	return ""
}

func (x *exchange) text(name string) string {
	switch value := x.fields()[name].(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// beneath returns all the text under the paths, such as "personalizations.to", with commas between.
func (x *exchange) beneath(paths string) string {
	body, err := json.Marshal(x.fields())
	if err != nil {
		return word.Unknown
	}
	return strings.Join(member.Read(body).Leaves(strings.ReplaceAll(paths, "|", " ")), ",")
}

// meets checks a condition: "name" for a field that is given, or "name=a|b" for its value.
func (x *exchange) meets(condition string) bool {
	name, choices, valued := strings.Cut(condition, "=")
	return x.fields()[name] != nil && (!valued || among(x.text(name), choices))
}

// fits checks a route's conditions. Where a field cannot be read, a route that holds the request
// is taken to fit, and one that lets it pass is not.
func (x *exchange) fits(r *route) bool {
	for condition := range strings.SplitSeq(r.conditions, "&") {
		if condition == "" {
			continue
		}
		name, _, _ := strings.Cut(condition, "=")
		if doubtful := x.text(name) == word.Unknown || x.garbled; !x.meets(condition) && (!doubtful || r.lenient()) {
			return false
		}
	}
	return true
}
