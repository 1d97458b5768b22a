//go:build e2e

package conformance

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/receipt"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the mutations")
	mutations = flag.Int("mutations", 10_000, "how many mutations to try")
)

// agree gives bundles to both verifiers, and returns their verdicts. One Node process takes them all.
func agree(t *testing.T, count int, bundle func(int) string) []verdict {
	node := exec.CommandContext(t.Context(), "node", "testdata/verdicts.mjs")
	var answers bytes.Buffer
	node.Stdout, node.Stderr = &answers, os.Stderr
	pipe := must(node.StdinPipe())
	must(0, node.Start())
	input := bufio.NewWriter(pipe)
	bundles, verdicts, causes := make([]string, count), make([]verdict, count), make([]error, count)
	for i := range count {
		bundles[i] = bundle(i)
		fmt.Fprintln(input, base64.StdEncoding.EncodeToString([]byte(bundles[i])))
		verdicts[i], causes[i] = verify([]byte(bundles[i]), receipt.Pins{})
	}
	input.Flush()
	pipe.Close()
	err := node.Wait()
	lines := slices.Collect(bytes.Lines(answers.Bytes()))
	if err != nil || len(lines) != count {
		t.Fatalf("Node answered %d of %d: %v", len(lines), count, err)
	}
	for i, line := range lines {
		var theirs verdict
		if must(0, json.Unmarshal(line, &theirs)); theirs != verdicts[i] {
			t.Errorf("bundle %d: Go says %+v (%v), and Node says %s%.8000s", i, verdicts[i], causes[i], line, bundles[i])
		}
	}
	return verdicts
}

func TestVerifiersAgreeOnMutations(t *testing.T) {
	m, signed := newMutator(*seed), 0
	verdicts := agree(t, *mutations, func(int) string {
		bundle, again := m.next()
		if again {
			signed++
		}
		return bundle
	})
	intact := len(slices.DeleteFunc(verdicts, func(v verdict) bool { return !v.Intact }))
	t.Logf("%d mutations: %d signed again, %d intact", *mutations, signed, intact)
	if fair := *mutations / 5; intact < fair || *mutations-intact < fair {
		t.Error("a fifth should verify, and a fifth should fail")
	}
}

// These are too large to publish.
func TestVerifiersAgreeAtEachLimit(t *testing.T) {
	nested := func(depth int) string {
		// The body, the act and its flow are three levels.
		act := `{"flow":{"later":` + strings.Repeat("[", depth-3) + strings.Repeat("]", depth-3) + `}}`
		return fmt.Sprintf(`{"act":%s,"fingerprint":%q,"effect_key":%q}`, act, action.Fingerprint([]byte(act)), new(action.Act).EffectKey())
	}
	values := func(n int) string { return `{"held":[` + strings.Repeat("0,", n-3) + `0]}` }
	signatures := func(n int) string {
		people := make([]string, n)
		for i := range people {
			people[i] = fmt.Sprint("person", i)
		}
		return `{$signed(none,false,` + strings.Join(people, ",") + `)}`
	}
	_, short := story{entries: []entry{{kind: "prompt", body: `{"text":""}`}}}.write(nil)
	line := func(size int) string {
		return `{"text":"` + strings.Repeat("a", size-len(short.receipts[0].Line())) + `"}`
	}
	bodies := []string{
		nested(10_000), nested(10_001), values(1 << 18), values(1<<18 + 1),
		signatures(1000), signatures(1001), line(receipt.MaxLine - 1), line(receipt.MaxLine),
	}
	verdicts := agree(t, len(bodies), func(i int) string {
		bundle, _ := story{entries: []entry{{kind: "prompt", body: bodies[i]}}}.write(nil)
		return bundle
	})
	for i, each := range verdicts {
		if each.Intact != (i%2 == 0) {
			t.Errorf("body %d: %+v", i, each)
		}
	}
}
