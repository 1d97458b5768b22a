package attest

import (
	"fmt"
	"math"
	"testing"

	"github.com/caveat-gate/caveat/receipt"
)

func TestEachMemberHasItsOwnPlaceAndNoOther(t *testing.T) {
	for size := range int64(20) {
		members := make([]Member, size+1)
		for i := range members {
			members[i] = Member{Machine: fmt.Sprint("m", i), Checkpoint: receipt.Checkpoint{Size: int64(i) + 7}.String()}
		}
		tree := Claim{Size: size + 1, Root: must(plant(members))}
		for i, member := range members {
			got := Attested{Claim: tree}
			if err := member.narrow(&got); err != nil || got.Machine != member.Machine || got.Checkpoint().String() != member.Checkpoint {
				t.Fatalf("member %d of %d: %+v, %v", i, len(members), got, err)
			}
			for what, change := range map[string]func(*Member, *Attested){
				"name":       func(m *Member, _ *Attested) { m.Machine += "x" },
				"checkpoint": func(m *Member, _ *Attested) { m.Checkpoint = "1" + m.Checkpoint },
				"index":      func(m *Member, _ *Attested) { m.Index-- },
				"path":       func(m *Member, _ *Attested) { m.Path = append(m.Path, receipt.Hash{}) },
				"size":       func(_ *Member, a *Attested) { a.Size = math.MaxInt64 },
			} {
				forged, claim := member, Attested{Claim: tree}
				if change(&forged, &claim); forged.narrow(&claim) == nil {
					t.Fatalf("member %d of %d passes with another %s", i, len(members), what)
				}
			}
		}
	}
}
