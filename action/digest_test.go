package action_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/caveat-gate/caveat/action"
)

func TestCanonicalMatchesTheVectors(t *testing.T) {
	inputs, _ := filepath.Glob("testdata/jcs/input/*.json")
	if len(inputs) != 6 {
		t.Fatalf("found %d vectors, want 6", len(inputs))
	}
	for _, path := range inputs {
		input, _ := os.ReadFile(path)
		want, _ := os.ReadFile(filepath.Join("testdata/jcs/output", filepath.Base(path)))
		if got, err := action.Canonical(input); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %s, %v; want %s", path, got, err, want)
		}
	}
}

func TestCanonicalRefusesAmbiguousJSON(t *testing.T) {
	for _, text := range []string{`{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, "\"\xff\"", `"\ud800"`, `{} {}`, ``} {
		if got, err := action.Canonical([]byte(text)); err == nil {
			t.Errorf("%q became %s", text, got)
		}
	}
}

// awkward holds what JSON encoders disagree about, and what Exact must tell apart.
var awkward = []string{
	"a", "f", "0", "ef", "b7", " ", `"`, `\`, "/", "<", "&", "\x00", "\b", "\n", "\x1f", "\x7f", "\u0080", "é", "\u2028",
	"\uFDEF", "\uFFFD", "😀", "\xff", "\xef", "\xb7", "\xaf", "\xed\xa0\x80",
}

func randomText(random *rand.Rand) (text string) {
	for range random.IntN(5) {
		text += awkward[random.IntN(len(awkward))]
	}
	return text
}

// fill sets every field by reflection, so that one added out of order fails the test.
func fill(random *rand.Rand, value reflect.Value, depth int) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(action.Exact(randomText(random)))
	case reflect.Struct:
		for i := range value.NumField() {
			fill(random, value.Field(i), depth)
		}
	case reflect.Slice:
		length := random.IntN(depth + 1)
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			fill(random, value.Index(i), depth-1)
		}
	default:
		panic("an act may hold only strings and lists, not " + value.Type().String())
	}
}

func TestEncodeIsCanonical(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var act action.Act
		fill(random, reflect.ValueOf(&act).Elem(), 3)
		encoded, err := act.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if canonical, err := action.Canonical(encoded); err != nil || !bytes.Equal(encoded, canonical) {
			t.Fatalf("encoded %s\ncanonical %s, %v", encoded, canonical, err)
		}
	}
}

func TestEncodeRefusesInvalidUTF8(t *testing.T) {
	act := action.Act{Flow: action.Step{Args: []string{"\xff"}}}
	if encoded, err := act.Encode(); err == nil {
		t.Errorf("encoded %s", encoded)
	}
}

func TestEffectKeyIsAsSpecified(t *testing.T) {
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	push := action.Action{Category: action.Deployment, System: "git", Operation: "push", Target: `a"b`, Params: []string{"force=true"}}
	remove := action.Action{Category: action.Destructive, System: "filesystem", Operation: "delete"}
	read := action.Action{Category: action.Observation, System: "filesystem", Operation: "read", Target: "/x"}
	pushKey := hash(`{"operation":"push","system":"git","target":"a\"b"}`)
	removeKey := hash(`{"operation":"delete","system":"filesystem","target":""}`)
	readKey := hash(`{"operation":"read","system":"filesystem","target":"/x"}`)
	both := `["` + min(pushKey, removeKey) + `","` + max(pushKey, removeKey) + `"]`

	for _, test := range []struct {
		actions []action.Action
		digests string
	}{
		{nil, `[]`},
		{[]action.Action{read}, `["` + readKey + `"]`},
		{[]action.Action{read, push, push}, `["` + pushKey + `"]`},
		{[]action.Action{push, remove}, both},
		{[]action.Action{remove, read, push}, both},
	} {
		act := action.Act{Actions: test.actions}
		if act.EffectKey() != hash(test.digests) {
			t.Errorf("the key of %v is not the digest of %s", test.actions, test.digests)
		}
	}
}
