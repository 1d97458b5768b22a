package wire

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrSyntax never quotes the text, which may hold a secret.
var ErrSyntax = errors.New("it is not valid JSON")

// A scanner reads JSON in place, which a decoder does only from a bytes.Buffer.
type scanner struct {
	jsontext.Decoder
	text bytes.Buffer
}

var scanners sync.Pool

func scan(text []byte) *scanner {
	s, _ := scanners.Get().(*scanner)
	if s == nil {
		s = new(scanner)
	}
	s.text = *bytes.NewBuffer(text)
	s.Reset(&s.text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return s
}

func (s *scanner) release() {
	s.text = bytes.Buffer{}
	s.Reset(&s.text)
	scanners.Put(s)
}

// each passes on the values within an array, or the names and values within an object.
func each(text []byte, opening jsontext.Kind, visit func(jsontext.Value)) error {
	s := scan(text)
	defer s.release()
	if token, err := s.ReadToken(); err != nil {
		return ErrSyntax
	} else if token.Kind() != opening {
		return errors.New("it is not a JSON object")
	}
	for kind := s.PeekKind(); kind != '}' && kind != ']'; kind = s.PeekKind() {
		value, err := s.ReadValue()
		if err != nil {
			return ErrSyntax
		}
		end := int(s.InputOffset())
		visit(text[end-len(value) : end : end])
	}
	if _, err := s.ReadToken(); err != nil || len(bytes.Trim(text[s.InputOffset():], " \t\r\n")) > 0 {
		return ErrSyntax
	}
	return nil
}

// Members visits an object's members, and copies none of their values.
func Members(object []byte, visit func(name string, value jsontext.Value)) error {
	var name jsontext.Value
	return each(object, '{', func(value jsontext.Value) {
		if name == nil {
			name = value
			return
		}
		visit(Text(name), value)
		name = nil
	})
}

// Elements returns the elements of an array, or nil for anything else.
func Elements(array []byte) (elements []jsontext.Value) {
	if jsontext.Value(array).Kind() != '[' || each(array, '[', func(value jsontext.Value) { elements = append(elements, value) }) != nil {
		return nil
	}
	return elements
}

// Get follows names through nested objects, and returns nil if they lead nowhere. Of repeated
// names it takes the last, as JavaScript and Python do.
func Get(value jsontext.Value, path ...string) jsontext.Value {
	for _, wanted := range path {
		object := value
		if value = nil; object.Kind() != '{' {
			break
		}
		_ = Members(object, func(name string, member jsontext.Value) {
			if name == wanted {
				value = member
			}
		})
	}
	return value
}

// Text returns a JSON string's text, or "" for any other value.
func Text(value jsontext.Value) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	// What is not Unicode is the only error, and becomes U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

// Fold gives one spelling to the names that Go's encoding/json takes for the same, such as "ID" and "id", or "ſ" and "s".
func Fold(name string) string {
	// Parsers written in C end a name at a NUL.
	name, _, _ = strings.Cut(name, "\x00")
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return strings.ToLower(strings.ToUpper(name))
		}
	}
	return strings.ToLower(name)
}

// Unambiguous fails unless every JSON parser would read the text alike.
func Unambiguous(text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("it is not UTF-8")
	}
	s := scan(text)
	defer s.release()
	type member struct {
		object int64
		name   string
	}
	seen := map[member]struct{}{}
	// objects has the offset of each that is open.
	var objects []int64
	for {
		within, count := s.StackIndex(s.StackDepth())
		token, err := s.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return ErrSyntax
		case token.Kind() == '{':
			objects = append(objects, s.InputOffset())
		case token.Kind() == '}':
			objects = objects[:len(objects)-1]
		case within == '{' && count%2 == 0:
			key := member{objects[len(objects)-1], Fold(token.String())}
			if _, repeated := seen[key]; repeated {
				return errors.New("an object in it has a repeated key, or two that differ only by case")
			}
			seen[key] = struct{}{}
		}
	}
}
