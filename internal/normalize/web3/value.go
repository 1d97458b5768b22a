package web3

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/wei"
)

// An object is a JSON object. Its members are objects, []any, strings, literals or nil.
type object map[string]any

// A literal is a number, true or false, as it was written: a double would round an amount.
type literal struct{ text string }

// maxNesting is far above what any typed data needs.
const maxNesting = 64

// decodeJSON refuses repeated members. No text at all is nil.
func decodeJSON(text []byte) (any, error) {
	if len(text) == 0 {
		return nil, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	value, err := decodeValue(decoder)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}

func decodeValue(d *jsontext.Decoder) (any, error) {
	token, err := d.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case d.StackDepth() > maxNesting:
		return nil, fmt.Errorf("it is nested more than %d deep", maxNesting)
	}
	switch token.Kind() {
	case 'n':
		return nil, nil
	case '"':
		return token.String(), nil
	case '[':
		return decodeUntil(d, ']')
	case '{':
		pairs, err := decodeUntil(d, '}')
		members := make(object, len(pairs)/2)
		for i := 0; i+1 < len(pairs); i += 2 {
			members[text(pairs[i])] = pairs[i+1]
		}
		return members, err
	}
	return literal{token.String()}, nil
}

func decodeUntil(d *jsontext.Decoder, end jsontext.Kind) ([]any, error) {
	var items []any
	for d.PeekKind() != end {
		item, err := decodeValue(d)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.ReadToken()
	return items, err
}

// at returns an item of a list, or nil.
func at(list []any, index int) any {
	if index < len(list) {
		return list[index]
	}
	return nil
}

// text returns a string or a literal, or else "".
func text(value any) string {
	if l, ok := value.(literal); ok {
		return l.text
	}
	s, _ := value.(string)
	return s
}

// strangers returns the members that are not among the names. It is an error if one is a name in
// another case, which geth heeds and other nodes ignore.
func (o object) strangers(names string) (others []string, err error) {
	known := strings.Fields(names)
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if slices.Contains(known, name) {
			continue
		}
		if i := slices.IndexFunc(known, func(each string) bool { return strings.EqualFold(each, name) }); i >= 0 {
			return nil, fmt.Errorf("some nodes read the member %+q as %q and others ignore it; spell it %[2]q", name, known[i])
		}
		others = append(others, name)
	}
	return others, nil
}

// address spells an address one way. Anything else, such as an ENS name, is only put in lower case.
func address(value any) string {
	spelt := strings.ToLower(text(value))
	if wei.IsAddress("0x" + spelt) {
		return "0x" + spelt
	}
	return spelt
}

func addressOf(raw []byte) string { return "0x" + hex.EncodeToString(raw) }

// hexBytes reads hexadecimal data. What is absent is empty.
func hexBytes(value any) ([]byte, bool) {
	digits, isString := value.(string)
	data, err := hex.DecodeString(strings.TrimPrefix(strings.TrimPrefix(digits, "0x"), "0X"))
	return data, err == nil && (isString || value == nil)
}

// integer reads a hexadecimal or a decimal number, and returns nil for anything else.
func integer(value any) *big.Int {
	spelt := text(value)
	if !strings.HasPrefix(strings.ToLower(spelt), "0x") && strings.Trim(spelt, "0123456789") != "" {
		return nil
	}
	return wei.Parse(spelt)
}
