package normalize

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/keys"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/secret"
)

const (
	maxShownValue = 160
	// private are words in the names of arguments that hold a file's content, a request's body, code or what may be a secret.
	private = "content contents data string value values input stdin payload patch diff edits code script sql query statement command cmd args " +
		"manifest yaml json template document env environment variables headers cookies secrets credentials tokens passwords keys " +
		"pin cvc cvv card ssn seed url uri webhook connection"
	// prose is shown only in a message to a person, where it is what is being approved.
	prose = "body text message html"
)

// withShownArguments puts a tool's arguments, as name=value, in the place of their digest, so that a person sees what they approve.
func withShownArguments(words []string, event *action.Event, act *action.Act) []string {
	tool := word.Listed("mcp sdk workflow trace", event.Runtime)
	// A file or a secret that is being written may be in an argument of any name.
	if !tool || len(words) == 0 || !strings.HasPrefix(words[len(words)-1], keys.DigestPrefix) ||
		slices.ContainsFunc(act.Actions, func(a action.Action) bool { return a.System == "filesystem" || a.Has(action.Credential) }) {
		return words
	}
	arguments := event.Arguments
	if inner, err := jsontext.AppendUnquote(nil, arguments); err == nil {
		arguments = inner
	}
	s := shower{decoder: jsontext.NewDecoder(bytes.NewBuffer(arguments)), words: slices.Clone(words[:len(words)-1])}
	s.words = slices.DeleteFunc(s.words, func(each string) bool { return each == "" })
	s.message = slices.ContainsFunc(act.Actions, func(a action.Action) bool { return a.Has(action.Addressed) })
	if s.decoder.PeekKind() != '{' {
		return words
	}
	s.value("", "")
	return s.words
}

type shower struct {
	decoder *jsontext.Decoder
	words   []string
	message bool
}

// value shows the next value of JSON that is known to be valid. The name is that of the member that holds it.
func (s *shower) value(path, name string) {
	kind := s.decoder.PeekKind()
	if hidden := s.hides(name); hidden || kind != '{' && kind != '[' || s.decoder.StackDepth() > 4 {
		raw, _ := s.decoder.ReadValue()
		s.words = append(s.words, path+"="+shownValue(raw, hidden))
		return
	}
	_, _ = s.decoder.ReadToken()
	for next := s.decoder.PeekKind(); next != '}' && next != ']' && next != 0; next = s.decoder.PeekKind() {
		switch {
		case len(s.words) > maxList: // the sealer says that there is more
			return
		case kind == '[':
			s.value(path, name)
		default:
			member, _ := s.decoder.ReadToken()
			inner := member.String()
			s.value(strings.TrimPrefix(path+"."+inner, "."), inner)
		}
	}
	_, _ = s.decoder.ReadToken()
}

func (s *shower) hides(name string) bool {
	parts := word.Parts(name[:min(len(name), maxShownValue)])
	if len(parts) == 0 {
		return false
	}
	last := parts[len(parts)-1]
	return word.Listed(private, last) || word.Listed(prose, last) && !s.message || last == "key" ||
		secret.IsName(strings.Join(parts, "_")) || slices.ContainsFunc(parts, secret.IsName)
}

func shownValue(raw jsontext.Value, hidden bool) string {
	text := string(raw)
	if unquoted, err := jsontext.AppendUnquote(nil, raw); err == nil {
		text = string(unquoted)
	}
	for range secret.FindHex(text[:min(len(text), maxShownValue)]) {
		hidden = true
	}
	switch kind := raw.Kind(); {
	case kind == 't' || kind == 'f' || kind == 'n':
		return text
	case hidden || kind == '{' || kind == '[':
		return "(hidden)"
	case len(text) > maxShownValue || strings.Contains(text, "\n"):
		return fmt.Sprintf("(%d bytes)", len(text))
	}
	return text
}
