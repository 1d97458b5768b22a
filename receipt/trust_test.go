package receipt_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/sshkey"
	"github.com/caveat-gate/caveat/internal/sshkey/agenttest"
	"github.com/caveat-gate/caveat/receipt"
)

func (s signer) String() string { return hex.EncodeToString(s.Public()) }

func (d *draft) rotate(to signer) {
	d.add(receipt.Rotation, &receipt.Body{Key: to.String()})
	d.signer = to
}

// vouched reports whether a list of trusted keys vouches for a draft, which must be intact.
func (d *draft) vouched(list string) bool {
	d.t.Helper()
	trust, listErr := receipt.ParseTrust(list)
	report, err := receipt.Verify(bytes.NewReader(d.bundle()), receipt.Pins{})
	if err != nil || listErr != nil {
		d.t.Fatal(err, listErr)
	}
	_, vouched := trust.Weigh(&report)
	return vouched
}

func TestTrustFollowsRotationUntilAKeyIsRevoked(t *testing.T) {
	d := prompts(t, 2)
	d.rotate(1)
	d.add(receipt.Prompt, &receipt.Body{})
	first, second := signer(0).String(), signer(1).String()
	for list, want := range map[string]bool{
		"":                              false,
		"machine " + signer(2).String(): false,
		"machine " + first:              true,
		"\uFEFF# ours\r\n\r\n machine\t" + strings.ToUpper(second) + " laptop\r\n": true,
		"machine " + first + "\nrevoked " + first:                                  false,
		"machine " + first + "\nrevoked " + second:                                 false,
		"machine " + second + "\nrevoked " + first:                                 true,
	} {
		if d.vouched(list) != want {
			t.Errorf("%q: want %v", list, want)
		}
	}
	if d.add(receipt.Revocation, &receipt.Body{Key: first}); d.vouched("machine "+first) || !d.vouched("machine "+second) {
		t.Error("the log's own revocation does not count, or costs the old receipts their standing")
	}
}

func TestOnlyThePresentKeySigns(t *testing.T) {
	for name, twist := range map[string]func(*draft){
		"the old key goes on":        func(d *draft) { d.rotate(1); d.signer = 0; d.add(receipt.Prompt, &receipt.Body{}); d.signer = 1 },
		"the old key seals":          func(d *draft) { d.rotate(1); d.signer = 0 },
		"a new key announces itself": func(d *draft) { d.signer = 1; d.rotate(1) },
		"an old key comes back":      func(d *draft) { d.rotate(1); d.rotate(0) },
		"a revoked key goes on":      func(d *draft) { d.add(receipt.Revocation, &receipt.Body{Key: signer(0).String()}) },
	} {
		d := prompts(t, 1)
		if twist(d); failsAt(d.bundle(), receipt.Pins{}) == 0 {
			t.Errorf("%s, and the bundle verifies", name)
		}
	}
}

func TestAPinnedKeyMustHaveSigned(t *testing.T) {
	d := prompts(t, 1)
	d.rotate(1)
	d.add(receipt.Revocation, &receipt.Body{Key: signer(2).String()})
	for key, passes := range []bool{true, true, false} {
		if (failsAt(d.bundle(), receipt.Pins{Key: signer(key).Public()}) == 0) != passes {
			t.Errorf("key %d: want %v", key, passes)
		}
	}
}

func TestCountersignatures(t *testing.T) {
	agent, line := agenttest.Start(t, "ed25519", "operator")
	key, _ := sshkey.Parse(line)
	// signed has two calls, a countersignature of them, and as many prompts as came while it was made.
	signed := func(workspace, other string, meanwhile int, twist func(*receipt.Body)) *draft {
		d := &draft{t: t}
		d.add(receipt.Call, &receipt.Body{Workspace: "/w"})
		d.add(receipt.Call, &receipt.Body{Workspace: other})
		value, err := agent.Sign(key, receipt.CheckpointNamespace, receipt.CheckpointStatement(d.tree.Checkpoint(), workspace))
		if err != nil {
			t.Fatal(err)
		}
		body := &receipt.Body{Workspace: workspace, Signatures: []receipt.Signature{{Key: line, Value: value}}}
		body.Vouches = receipt.Bridge{Size: 2, Peaks: slices.Clone(d.tree.Peaks)}
		since := receipt.Span{End: 2}
		for range meanwhile {
			since.Add(d.add(receipt.Prompt, &receipt.Body{}))
		}
		if body.Vouches.Since = since.Subtrees; twist != nil {
			twist(body)
		}
		d.add(receipt.Countersignature, body)
		return d
	}
	for i, c := range []struct {
		*draft
		role string
		want bool
	}{
		{signed("", "/other", 0, nil), "operator", true},
		{signed("", "/other", 7, nil), "operator", false},
		{signed("", "/w", 0, nil), "approver", false},
		{signed("/w", "/w", 0, nil), "workspace", true},
		{signed("/w", "/other", 0, nil), "workspace", false},
		{signed("/w", "/w", 0, nil), "operator", false},
	} {
		if c.vouched(fmt.Sprint(c.role, " ", line)) != c.want {
			t.Errorf("case %d: want %v", i, c.want)
		}
	}
	for i, twist := range []func(*receipt.Body){
		func(b *receipt.Body) { b.Workspace = "" },
		func(b *receipt.Body) { b.Vouches.Since[0].Root[0]++ },
		func(b *receipt.Body) { b.Vouches.Size++ },
		func(b *receipt.Body) { b.Signatures = nil },
	} {
		if failsAt(signed("/w", "/w", 3, twist).bundle(), receipt.Pins{}) == 0 {
			t.Errorf("twist %d verifies", i)
		}
	}
}
