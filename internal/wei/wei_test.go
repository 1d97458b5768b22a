package wei

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "1000": "1000", "0x3E8": "1000", "250e6": "250000000", "1.5e1": "15", "20 gwei": "20000000000", "7wei": "7",
		"0.5 ether": "500000000000000000", "1ether": "1000000000000000000", ".1 ETH": "100000000000000000",
	} {
		if got := Parse(text); got == nil || got.String() != want {
			t.Errorf("%q is %v, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "0x", "-1", "+1", "0x-1", "1.5", "1,000", "1_0", "1e", "1e-1", "1e99", "ether", "1 btc", "0x1" + strings.Repeat("0", 64)} {
		if got := Parse(text); got != nil {
			t.Errorf("%q is %v, want it refused", text, got)
		}
	}
}

func TestEtherReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		amount := new(big.Int).Exp(big.NewInt(10), big.NewInt(random.Int64N(30)), nil)
		amount.Mul(amount, big.NewInt(random.Int64N(1000)))
		if got := Parse(Ether(amount) + " ether"); got == nil || got.Cmp(amount) != 0 {
			t.Fatalf("%v is spelt %s, which is %v", amount, Ether(amount), got)
		}
	}
}
