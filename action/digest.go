package action

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Canonical returns the RFC 8785 form of a JSON text. It refuses repeated keys and invalid UTF-8.
// Numbers become doubles, so exact values must travel as strings.
func Canonical(text []byte) ([]byte, error) {
	value := jsontext.Value(slices.Clone(text))
	err := value.Canonicalize()
	return value, err
}

// Encode returns the act's canonical JSON. It fails if a string is not UTF-8; see [Exact].
func (a *Act) Encode() ([]byte, error) { return json.Marshal(a) }

// Fingerprint identifies exactly one act, given its canonical JSON.
func Fingerprint(encoded []byte) string { return digest(encoded) }

// EffectKey identifies what the action does, however it is done.
func (a *Action) EffectKey() string {
	text := make([]byte, 0, 256)
	// Invalid UTF-8 is the only error, and Encode has already refused it.
	text, _ = jsontext.AppendQuote(append(text, `{"operation":`...), a.Operation)
	text, _ = jsontext.AppendQuote(append(text, `,"system":`...), a.System)
	text, _ = jsontext.AppendQuote(append(text, `,"target":`...), a.Target)
	return digest(append(text, '}'))
}

// EffectKeys returns the sorted, distinct keys of the actions that are not observations,
// or of all the actions if there are no others.
func (a *Act) EffectKeys() []string {
	changes := slices.ContainsFunc(a.Actions, func(each Action) bool { return each.Category != Observation })
	var keys []string
	for i := range a.Actions {
		if !changes || a.Actions[i].Category != Observation {
			keys = append(keys, a.Actions[i].EffectKey())
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// EffectKey digests the JSON array of [Act.EffectKeys].
func (a *Act) EffectKey() string {
	text := append(make([]byte, 0, 256), '[')
	for i, key := range a.EffectKeys() {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, '"'), key...), '"')
	}
	return digest(append(text, ']'))
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
