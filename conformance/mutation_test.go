//go:build e2e

package conformance

import (
	"bytes"
	"encoding/base64"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/receipt"
)

// A mutator changes stories. Most of its changes come before the signing, since any other just breaks a signature.
type mutator struct {
	*rand.Rand
	// stories have each intact one several times, so that half of the mutations start from one.
	stories []story
	// members has every value that a member of each name has in any story, as JSON so that no change reaches it.
	members map[string][]jsontext.Value
	names   []string
}

func newMutator(seed uint64) *mutator {
	m := &mutator{Rand: rand.New(rand.NewPCG(seed, 0)), members: map[string][]jsontext.Value{}}
	for _, s := range stories() {
		_, l := s.write(nil)
		for _, r := range l.receipts {
			var body map[string]jsontext.Value
			if json.Unmarshal(r.Body, &body) == nil {
				for _, name := range slices.Sorted(maps.Keys(body)) {
					m.members[name] = append(m.members[name], body[name])
				}
			}
		}
		switch {
		case s.settings["fails"] == "":
			m.stories = append(m.stories, s, s, s, s, s)
		case s.settings["tamper"] == "" && len(s.entries) > 0:
			m.stories = append(m.stories, s)
		}
	}
	m.names = slices.Sorted(maps.Keys(m.members))
	return m
}

func pick[T any](m *mutator, among ...T) T { return among[m.IntN(len(among))] }

var (
	oddValues = strings.Fields(`null true false 0 1 2 3 -0 -1 1.0 1e0 1E2 01 999999999999999 1000000000000000 9223372036854775808 "" "0" "x" [] {} [0] [[]] [{}] [""] [null]
		{"index":0} {"index":1} {"size":0} {"quorum":0} {"quorum":1} {"__proto__":{"index":1}} {"constructor":1} "\ud800" "\udc00\ud800" "\ud83d\ude00" "\u0000" "\\" "\"" "\xff"
		"allow" "warn" "ask" "block" "observed" "lease" "host" "observation" "AA==" "AB==" "A===" "AA" "AA\n==" "====" "-_-_"
		"2027-01-31T14:10:05Z" "2027-01-31T14:10:05.0000000001Z" "2027-01-31T14:10:05.000001Z" "2027-01-31T13:59:55Z" "2027-01-31T13:59:54.999999999Z"
		"2027-01-31T14:00:00-00:11" "2027-01-31T14:00:00+23:59" "2027-01-31T14:00:00+24:00" "2027-01-31T14:00:00+00:60" "2027-01-31T24:00:00Z" "2027-01-31T23:59:60Z"
		"2027-01-31t14:00:00z" "2027-01-31T4:00:00Z" "2027-01-31T14:00:00,5Z" "2027-01-31T14:00:00.Z" "2027-01-31T14:00:00" "2027-04-31T00:00:00Z" "2027-13-01T00:00:00Z"
		"2100-02-29T00:00:00Z" "0000-01-01T00:00:00Z" "0001-01-01T00:00:00Z" "9999-12-31T23:59:59Z" "2027-01-31T14:00:00Z\n"`)
	oddText  = []string{" ", "\t", "\r", "\n", ",", ":", "}", "]", "{", `"`, `\`, `\u0041`, `\t`, `\u00a0`, "\u0085", "\u2028", "\uFEFF", "\x00", "\xc0\xaf", "\xed\xa0\x80", "0", "A", "=", "@", "é", `"a":1,`, `"time":"",`}
	kinds    = strings.Fields("call prompt closure signals approval endorsement denial redaction rotation revocation countersignature attestation incident later")
	flags    = strings.Fields("erased erased omitted omitted omitted forged misplaced forked ignored verbatim")
	families = [][]string{
		strings.Fields("one two three four one= one=two two=ONE two=one@desk two=@ three=Σ four=ς p256 rsa sk-p256 sk-ed25519"),
		strings.Fields("ask use prompt approval none"), {"first", "second", "third"}, {"true", "false"}, {"0", "1", "2", "3"}, {"main", "other"},
	}
	argument  = regexp.MustCompile(`[(,][\w=@-]+`)
	signature = regexp.MustCompile(`U1NIU0lH[\w+/=]*`)
)

// next returns a mutated bundle, and whether all its changes were signed.
func (m *mutator) next() (bundle string, signed bool) {
	s := pick(m, m.stories...)
	s.entries, s.settings = slices.Clone(s.entries), maps.Clone(s.settings)
	switch m.IntN(20) {
	case 0, 1:
		bundle, _ = s.write(nil)
		return m.damage(bundle), false
	case 2:
		bundle, _ = s.write(m.damage)
		return bundle, false
	}
	for range pick(m, 1, 1, 1, 2, 2, 3) {
		m.change(&s)
	}
	bundle, _ = s.write(nil)
	return bundle, true
}

func (m *mutator) damage(text string) string {
	lines := strings.SplitAfter(text, "\n")
	i, j := m.IntN(len(lines)-1), m.IntN(len(lines)-1)
	switch m.IntN(6) {
	case 0:
		lines[i] = ""
	case 1:
		lines[i] += lines[j]
	case 2:
		lines[i], lines[j] = lines[j], lines[i]
	case 3:
		return text[:m.IntN(len(text))]
	default:
		lines[i] = m.scribble(lines[i])
	}
	return strings.Join(lines, "")
}

func (m *mutator) scribble(text string) string {
	if text == "" {
		return text
	}
	at := m.IntN(len(text))
	return text[:at] + pick(m, "", string([]byte{text[at] ^ 1<<m.IntN(8)}), pick(m, oddText...), pick(m, oddText...)+text[at:at+1]) + text[at+1:]
}

func (m *mutator) change(s *story) {
	if len(s.entries) == 0 || m.IntN(12) == 0 {
		if other := pick(m, m.stories...).entries; len(other) > 0 {
			s.entries = slices.Insert(s.entries, m.IntN(len(s.entries)+1), pick(m, other...))
		}
		return
	}
	i, j := m.IntN(len(s.entries)), m.IntN(len(s.entries))
	switch e := &s.entries[i]; m.IntN(20) {
	case 0:
		s.entries = slices.Delete(s.entries, i, i+1)
	case 1, 2:
		s.entries = slices.Insert(s.entries, j, *e)
	case 3:
		s.entries[i], s.entries[j] = s.entries[j], s.entries[i]
	case 4:
		e.kind = pick(m, kinds...)
	case 5:
		e.flags = []string{pick(m, flags...)}
	case 6:
		e.flags, s.settings["selection"] = []string{"omitted"}, pick(m, "{}", "{} ", " {}", m.member(`{"session":"s","since":"2027-01-31T00:00:00Z"}`))
	case 7, 8, 9:
		e.body = macro.ReplaceAllStringFunc(e.body, m.recast)
	case 10, 11:
		e.edit = m.scribble
	case 12:
		e.edit = func(body string) string { return signature.ReplaceAllStringFunc(body, m.garble) }
	default:
		e.edit = m.member
	}
}

// recast has another person sign, or another receipt be named.
func (m *mutator) recast(call string) string {
	return argument.ReplaceAllStringFunc(call, func(arg string) string {
		for _, family := range families {
			if slices.Contains(family, arg[1:]) && m.IntN(2) == 0 {
				return arg[:1] + pick(m, family...)
			}
		}
		return arg
	})
}

func (m *mutator) garble(encoded string) string {
	raw, _ := base64.StdEncoding.DecodeString(encoded)
	return base64.StdEncoding.EncodeToString([]byte(pick(m, m.scribble(string(raw)), string(raw)+"\x00")))
}

// member changes one value anywhere in a body. The digests of a changed act are mostly put right, so that its types are reached.
func (m *mutator) member(text string) string {
	var body map[string]any
	if json.Unmarshal([]byte(text), &body) != nil || body == nil {
		return text
	}
	encode := func(value any) []byte { return must(json.Marshal(value, json.Deterministic(true))) }
	// The odd value goes in last, since it may not be JSON.
	odd := []byte(pick(m, oddValues...))
	spell := func(value any) []byte { return bytes.ReplaceAll(encode(value), []byte(`"ODD"`), odd) }
	before := spell(body["act"])
	m.alter(body)
	if act := spell(body["act"]); !bytes.Equal(act, before) && m.IntN(5) > 0 {
		if canonical, err := action.Canonical(act); err == nil {
			body["fingerprint"] = action.Fingerprint(canonical)
		}
		if decoded, err := (&receipt.Body{Act: jsontext.Value(act)}).DecodeAct(); err == nil {
			body["effect_key"] = decoded.EffectKey()
		}
	}
	return string(spell(body))
}

func (m *mutator) alter(value any) any {
	switch value := value.(type) {
	case map[string]any:
		names := slices.Sorted(maps.Keys(value))
		switch choice := m.IntN(8); {
		case len(names) == 0 || choice < 2:
			name := pick(m, m.names...)
			value[name] = pick[any](m, "ODD", pick(m, m.members[name]...), pick(m, m.members[name]...))
		case choice < 4:
			delete(value, pick(m, names...))
		default:
			name := pick(m, names...)
			value[name] = pick(m, m.alter, m.alter, m.alter, func(any) any { return "ODD" })(value[name])
		}
		return value
	case []any:
		if len(value) == 0 {
			return []any{"ODD"}
		}
		switch i := m.IntN(len(value)); m.IntN(4) {
		case 0:
			return slices.Delete(value, i, i+1)
		case 1:
			return append(value, value[i])
		default:
			value[i] = m.alter(value[i])
		}
		return value
	case float64:
		return pick[any](m, value+1, value-1, "ODD")
	case string:
		return pick(m, "ODD", "ODD", strings.ToUpper(value), value+" ", strings.Replace(value, " ", pick(m, "\t", "  ", "\u00a0", "\u0085", "\uFEFF"), 1))
	}
	return "ODD"
}
