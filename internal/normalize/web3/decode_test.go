package web3

import (
	"bytes"
	"encoding/hex"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/normalize/call"
)

// Vectors returns the encodings in testdata, by name.
func Vectors(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/vectors.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if name, data, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			all[name] = data
		}
	}
	return all
}

func unhex(t testing.TB, digits string) []byte {
	data, ok := hexBytes(digits)
	if !ok {
		t.Fatalf("%q is not hexadecimal", digits)
	}
	return data
}

// spell decodes an item fully.
func spell(it item) (string, error) {
	if !it.list {
		return string(it.content), nil
	}
	members, err := it.items()
	parts := make([]string, len(members))
	for i := 0; err == nil && i < len(members); i++ {
		parts[i], err = spell(members[i])
	}
	return "[" + strings.Join(parts, ",") + "]", err
}

// These are the examples in ethereum.org's description of RLP.
func TestPublishedRLP(t *testing.T) {
	const lorem = "Lorem ipsum dolor sit amet, consectetur adipisicing elit"
	for encoded, want := range map[string]string{
		"83646f67": "dog", "c88363617483646f67": "[cat,dog]", "80": "", "c0": "[]", "00": "\x00", "0f": "\x0f", "820400": "\x04\x00",
		"c7c0c1c0c3c0c1c0": "[[],[[]],[[],[[]]]]", "b838" + hex.EncodeToString([]byte(lorem)): lorem,
	} {
		it, err := decodeItem(unhex(t, encoded))
		if got, deep := spell(it); err != nil || deep != nil || got != want {
			t.Errorf("%s is %q, %v, %v; want %q", encoded, got, err, deep, want)
		}
	}
}

func TestOnlyCanonicalRLP(t *testing.T) {
	for _, encoded := range []string{
		"", "8100", "817f", "81", "b800", "b80141", "f800", "f80180", "b90038" + strings.Repeat("41", 56), "8000", "c1", "c28100", "c181",
		"bfffffffffffffffff", "ffffffffffffffffff00",
	} {
		it, err := decodeItem(unhex(t, encoded))
		if got, deep := spell(it); err == nil && deep == nil {
			t.Errorf("%s is accepted as %q", encoded, got)
		}
	}
	if list, _ := decodeItem(unhex(t, "c3820001")); list.list {
		if _, err := list.fits("n"); err == nil {
			t.Error("a number with a leading zero is accepted")
		}
	}
}

func TestExampleOfEIP155(t *testing.T) {
	tx, err := decodeTransaction(unhex(t, "f86c098504a817c800825208943535353535353535353535353535353535353535880de0b6b3a76400008025"+
		"a028ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276a067cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83"))
	if err != nil {
		t.Fatal(err)
	}
	if tx.chain != "1" || tx.from != "0x9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f" || tx.to != "0x"+strings.Repeat("35", 20) ||
		tx.value.String() != "1000000000000000000" || tx.fee.String() != "420000000000000" {
		t.Errorf("got %+v", tx.transaction)
	}
}

// Whatever decodes is the one encoding of its content, and nothing makes a decoder panic.
func FuzzDecode(f *testing.F) {
	for _, data := range Vectors(f) {
		f.Add(unhex(f, data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if it, err := decodeItem(data); err == nil && it.list && !bytes.Equal(encodeList(it.content), data) {
			t.Errorf("%x is not the only encoding of its list", data)
		}
		j := &judge{c: &call.Call{Trace: &call.Trace{Digest: func(string) string { return "digest" }}}}
		j.rawTransaction(hex.EncodeToString(data))
		j.call("0xab", new(big.Int), data)
		if n := len(j.c.Actions); n < 2 || n > 3*maxCalls {
			t.Errorf("%x has %d actions", data, n)
		}
	})
}
