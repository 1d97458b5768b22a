package receipt

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// maxDigits keeps every number exact in a language that has only doubles.
	maxDigits = 15
	// maxValues bounds what a body grows to when it is decoded, which its length alone does not.
	maxValues = 1 << 18
	// maxSignatures is far above any quorum. Each is compared with all the others.
	maxSignatures = 1000
	// maxName bounds the keys and paths that a verifier keeps. The longest RSA key takes 2,800 bytes.
	maxName = 4096
)

var errNumber = fmt.Errorf("it holds a null, or a number that is not a count of at most %d digits", maxDigits)

// checkShape refuses the JSON that readers in different languages would take differently, or that would swell in memory.
// Whether the text is JSON at all is left to its decoder.
func checkShape(text []byte) error {
	values, digits := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c >= '0' && c <= '9':
			if digits++; digits > maxDigits {
				return errNumber
			}
			continue
		case c == 'n', c == '-', digits > 0 && (c == '.' || c == 'e' || c == 'E'):
			return errNumber
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == ',', c == '{', c == '[':
			values++
		}
		digits = 0
	}
	if values > maxValues {
		return fmt.Errorf("it holds more than %d values", maxValues)
	}
	return nil
}

// decodeStrictly reads a body, or a header's selection, that may come from anyone.
func decodeStrictly(text []byte, into any) error {
	if err := checkShape(text); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// checkedBody is [Receipt.Decode] for a verifier.
func (r *Receipt) checkedBody() (*Body, error) {
	if r.Erased() {
		return new(Body), nil
	}
	// RFC 3339 cannot spell this year, so only a body with no time keeps it.
	never := time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC)
	body := &Body{Time: never}
	err := decodeStrictly(r.Body, body)
	switch {
	case err != nil:
	case body.Time.Equal(never):
		err = errors.New("it has no time")
	case len(body.Signatures) > maxSignatures:
		err = fmt.Errorf("it has more than %d signatures", maxSignatures)
	}
	if err != nil {
		return nil, fmt.Errorf("its body is malformed: %.300w", err)
	}
	return body, nil
}
