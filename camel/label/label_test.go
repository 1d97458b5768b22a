package label

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestJoin(t *testing.T) {
	mail := Untrusted("inbox").Join(Only("al", "bo", "2:x"))
	both := mail.Join(From(Source{Tool: "clock", Trusted: true})).Join(Only("cy", "bo", "2:x"))
	if both.Trusted() || both.Public() || len(both.Sources()) != 2 || !slices.Equal(both.Readers(), []string{"2:x", "bo"}) {
		t.Errorf("got %s from %v", both, both.Sources())
	}
	if !both.CanRead("bo") || both.CanRead("bo", "al") || !Only().CanRead() || Only().CanRead("al") || !Untrusted("web").CanRead("al") {
		t.Error("the wrong people can read")
	}
	if zero := From(); !zero.IsZero() || !zero.Trusted() || !zero.Public() {
		t.Errorf("no sources gave %s", zero)
	}
}

func TestLabelsFormALatticeAndSurviveJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func() Label {
		name := func() string { return fmt.Sprint(r.IntN(4)) }
		return [...]Label{{}, Only(name(), name(), name()), From(Source{name(), name(), r.IntN(2) == 0})}[r.IntN(3)]
	}
	for range 1000 {
		a, b, c := random(), random().Join(random()), random()
		if a.Join(b) != b.Join(a) || a.Join(b).Join(c) != a.Join(b.Join(c)) || a.Join(b).Join(a) != a.Join(b) {
			t.Fatalf("the order matters for %s; %s; %s", a, b, c)
		}
		var back Label
		data, _ := json.Marshal(b)
		if err := json.Unmarshal(data, &back); err != nil || back != b {
			t.Fatalf("%s came back as %s: %v", data, back, err)
		}
	}
}

func TestManyAuthorsStaySmallAndUntrusted(t *testing.T) {
	l := Untrusted("inbox")
	for i := range 500 {
		l = l.Join(From(Source{"inbox", fmt.Sprint(i), true}))
	}
	if len(l.Sources()) > maxSources || l.Trusted() {
		t.Errorf("%s has %d sources", l, len(l.Sources()))
	}
}
