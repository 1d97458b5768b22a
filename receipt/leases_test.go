package receipt_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/receipt"
)

// A story is a request and its approval, which whoever holds the key is about to spend.
type story struct {
	*draft
	request         *receipt.Receipt
	approval, spend *receipt.Body
	between         func()
}

func tell(t *testing.T, twist func(*story)) (receipt.Report, error) {
	asked, now := call("git", "push"), time.Now()
	asked.Session, asked.Workspace, asked.Held = "s", "/w", []int{0}
	s := &story{draft: &draft{t: t}, between: func() {}}
	s.request = s.add(receipt.Call, asked)
	s.approval, s.spend = &receipt.Body{Request: s.request.Ref, Time: now, Expires: now.Add(10 * time.Minute)}, new(*asked)
	s.spend.Time, s.spend.Decision, s.spend.Authority, s.spend.Request = now, action.Allow, receipt.ByLease, s.request.Ref
	twist(s)
	s.add(receipt.Approval, s.approval)
	s.between()
	s.add(receipt.Call, s.spend)
	return receipt.Verify(bytes.NewReader(s.bundle()), receipt.Pins{})
}

func TestALeaseMustFit(t *testing.T) {
	const other = "another act"
	for i, c := range []struct {
		fails string
		twist func(*story)
	}{
		{"", func(*story) {}},
		{"", func(s *story) { s.approval.NextSession, s.spend.Session = true, "next" }},
		{other, func(s *story) { s.spend.Session = "next" }},
		{other, func(s *story) { s.approval.NextSession, s.spend.Workspace = true, "/elsewhere" }},
		{other, func(s *story) { s.spend.Actor = "else" }},
		{other, func(s *story) { s.spend.Policy = "else" }},
		{other, func(s *story) { s.spend.Destination = "else" }},
		{other, func(s *story) { s.spend.Panel.Quorum = 2 }},
		{other, func(s *story) {
			forced := call("git", "push", "-f")
			s.spend.Act, s.spend.Fingerprint = forced.Act, forced.Fingerprint
		}},
		{other, func(s *story) { s.approval.Request.Digest[0]++; s.spend.Request = s.approval.Request }},
		{"expired", func(s *story) { s.spend.Time = s.spend.Time.Add(11 * time.Minute) }},
		{"never granted", func(s *story) { s.approval.Request = receipt.Ref{} }},
		{"taken back", func(s *story) { s.between = func() { s.add(receipt.Denial, s.approval) } }},
		{"already spent", func(s *story) { s.between = func() { s.add(receipt.Call, s.spend) } }},
		{"no authority", func(s *story) { s.spend.Authority = "" }},
	} {
		report, err := tell(t, c.twist)
		if c.fails == "" && (err != nil || report.Gated.By[receipt.ByLease] != 1) || c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails)) {
			t.Errorf("case %d: got %+v, %v; want %q", i, report.Gated, err, c.fails)
		}
	}
}

func TestWhatRanWithoutALeaseIsReported(t *testing.T) {
	report, err := tell(t, func(s *story) {
		s.add(receipt.Closure, &receipt.Body{About: s.request.Ref, Outcome: action.Failed})
		s.add(receipt.Closure, &receipt.Body{About: s.request.Ref, Outcome: action.Succeeded, Authority: receipt.ByHost})
		s.add(receipt.Closure, &receipt.Body{About: s.request.Ref, Outcome: action.Succeeded})
		s.add(receipt.Closure, &receipt.Body{About: s.request.Ref, Outcome: action.Succeeded, Authority: receipt.ByHost, Entry: "project"})
		s.add(receipt.Call, &receipt.Body{About: s.request.Ref, Decision: action.Allow, Authority: receipt.ByEntry, Entry: "claude"})
		s.add(receipt.Call, &receipt.Body{Decision: action.Ask, Depth: receipt.Observed})
		s.add(receipt.Call, &receipt.Body{Decision: action.Ask, Depth: receipt.Observed, Began: time.Now()})
	})
	if g := report.Gated; err != nil || g.By[receipt.ByHost] != 1 || g.By[receipt.ByEntry] != 0 || g.Observed != 1 || g.Defied != 2 || g.FirstDefied.Index != 3 {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestAnActThatTwoHookEntriesReportCountsOnce(t *testing.T) {
	d := &draft{t: t}
	request := d.add(receipt.Call, &receipt.Body{Decision: action.Ask}).Ref
	repeat := &receipt.Body{Decision: action.Allow, Authority: receipt.ByEntry, Request: request}
	d.add(receipt.Call, repeat)
	d.add(receipt.Approval, &receipt.Body{Request: request})
	d.add(receipt.Call, &receipt.Body{Decision: action.Allow, Authority: receipt.ByLease, Request: request})
	d.add(receipt.Call, repeat)
	report, err := receipt.Verify(bytes.NewReader(d.bundle()), receipt.Pins{})
	if by := report.Gated.By; err != nil || by[receipt.ByLease] != 1 || by[receipt.ByEntry] != 1 {
		t.Errorf("only the repeat before the lease should count: got %v, %v", by, err)
	}
}

func TestLossesCannotBeSummedAway(t *testing.T) {
	d := &draft{t: t}
	if _, err := receipt.New(&d.tree, receipt.Incident, &receipt.Body{Missing: -1}, d.signer); err == nil {
		t.Error("a receipt was signed that no verifier accepts")
	}
	for range 2 {
		d.add(receipt.Incident, &receipt.Body{Incident: receipt.Lost, Missing: 1e15 - 1})
	}
	if report, err := receipt.Verify(bytes.NewReader(d.bundle()), receipt.Pins{}); err != nil || report.Lost != 1<<48 {
		t.Errorf("the sum should stop far short of overflow: got %d, %v", report.Lost, err)
	}
}

func TestALeaseOnAnErasedRequestIsNotCalledFitting(t *testing.T) {
	report, err := tell(t, func(s *story) {
		s.request.Salt, s.request.Body = nil, nil
		s.add(receipt.Redaction, &receipt.Body{Erases: s.request.Ref})
	})
	if err != nil || report.Gated.Unchecked != 1 {
		t.Errorf("got %+v, %v", report.Gated, err)
	}
}
