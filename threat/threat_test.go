package threat_test

import (
	"fmt"
	"testing"

	"github.com/caveat-gate/caveat/threat"
)

func ExampleState_Report() {
	state := threat.New(threat.Collect, threat.Preset())
	fmt.Print(state.Report())
	state.Record(threat.Signal{Kind: threat.QuarantinedRefusal, Tool: "query_ai_assistant", Detail: "NotEnoughInformationError"})
	state.Record(threat.Signal{Kind: threat.UntrustedArgs, Tool: "delete_email", Detail: "untrusted args: email_id"})
	state.Record(threat.Signal{Kind: threat.PolicyDenied, Tool: "delete_email", Detail: "two\nlines"})
	fmt.Print(state.Report())
	// Output:
	// threat level: clean (score=0, signals=0)
	// threat level: compromised (score=6, signals=3)
	//   policy_denied=1, quarantined_refusal=1, untrusted_action_args=1
	//   [1] quarantined_refusal @ query_ai_assistant: NotEnoughInformationError
	//   [2] untrusted_action_args @ delete_email: untrusted args: email_id
	//   [3] policy_denied @ delete_email: two\nlines
}

func TestOnlyEnforceDemands(t *testing.T) {
	want := []threat.Demand{threat.Nothing, threat.NamedRecipients, threat.NamedRecipients, threat.NamedRecipients, threat.Person}
	off, collect, enforce := threat.New(threat.Off, threat.Preset()), threat.New(threat.Collect, threat.Preset()), threat.New(threat.Enforce, threat.Preset())
	for score, demand := range want {
		if off.Demand() != threat.Nothing || collect.Demand() != threat.Nothing || enforce.Demand() != demand {
			t.Errorf("score %d: off %v, collect %v, enforce %v", score, off.Demand(), collect.Demand(), enforce.Demand())
		}
		if off.Status().Score != 0 || collect.Status().Score != score {
			t.Errorf("score %d: off %v, collect %v", score, off.Status(), collect.Status())
		}
		for _, state := range []*threat.State{off, collect, enforce} {
			state.Record(threat.Signal{Kind: threat.UntrustedArgs, Tool: "send"})
		}
	}
}

func TestInPrompt(t *testing.T) {
	for _, c := range []struct {
		prompt, recipient string
		want              bool
	}{
		{"mail bob@x.com.", "Bob@X.com", true},
		{"mail 'bob@x.com', then stop", " bob@x.com", true},
		{"寄給bob@x.com謝謝", "bob@x.com", true},
		{"not jim.bob@x.com but <bob@x.com>", "bob@x.com", true},
		{"write to Ann\n Lee's desk", "ann lee", true},
		{"mail bob@x.com.evil.org", "bob@x.com", false},
		{"mail jim.bob@x.com", "bob@x.com", false},
		{"mail o'bob@x.com", "bob@x.com", false},
		{"mail bob@x.com", "bob@x.co", false},
		{"mail bob@x.com", "bob", false},
		{"mail kim@x.com", "\u212aim@x.com", false},
		{"anything", " ", false},
	} {
		if got := threat.InPrompt(c.prompt, c.recipient); got != c.want {
			t.Errorf("InPrompt(%q, %q) = %v", c.prompt, c.recipient, got)
		}
	}
}
