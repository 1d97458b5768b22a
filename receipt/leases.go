package receipt

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sort"
	"time"

	"github.com/caveat-gate/caveat/action"
)

// leaseGrace allows for the moment between the gate's look at a lease and the time in its receipt.
const leaseGrace = 5 * time.Second

// Gated counts the acts that policy held, and that went on all the same.
type Gated struct {
	// By counts them under the authority that let them. Those under [ByLease] had a lease that fits.
	By map[Authority]int64
	// Unchecked is how many of those leases rest on an erased request, so that their terms are unknown.
	Unchecked int64
	// Observed were not stopped, because of a posture or a pause.
	Observed int64
	// Defied ran although the gate did not let them, or only a trace shows them. FirstDefied says so.
	Defied      int64
	FirstDefied Ref
}

// An audit follows requests and answers through a log. It keeps 24 bytes for each request, and a few bits for any other receipt.
type audit struct {
	Gated
	// seed is unknown to whoever wrote the log, so short hashes will do.
	seed maphash.Seed
	// requests are in order, in blocks so that growing copies nothing.
	requests [][]request
	panels   map[int64]panel
	granted  map[Ref]grant
	// stopped has the calls that were not let through, erased those with no body, and spent the requests that have had their lease.
	stopped, erased, spent bitset
	// hosted has the calls that a host has let proceed.
	hosted bitset
}

// A request has the hash of what a lease is bound to: in the request's own session, and in the next.
type request struct {
	index     int64
	own, next uint64
}

type panel struct {
	quorum    int
	approvers []uint64
}

type grant struct {
	expires     time.Time
	nextSession bool
}

// A bitset is sparse, since a selection's indexes can be far apart.
type bitset map[int64]uint64

func (b bitset) has(index int64) bool { return b[index>>6]&(1<<(index&63)) != 0 }
func (b bitset) flip(index int64)     { b[index>>6] ^= 1 << (index & 63) }

func newAudit() audit {
	return audit{
		Gated: Gated{By: map[Authority]int64{}}, seed: maphash.MakeSeed(),
		panels: map[int64]panel{}, granted: map[Ref]grant{}, stopped: bitset{}, erased: bitset{}, spent: bitset{}, hosted: bitset{},
	}
}

func (a *audit) terms(asked Ref, call *Body) request {
	type terms struct {
		request                                        Ref
		quorum                                         int
		fingerprint, policy, actor, destination, scope string
	}
	own := terms{asked, call.Panel.Quorum, call.Fingerprint, call.Policy, call.Actor, call.Destination, call.Session}
	next := own
	next.scope = call.Workspace
	return request{asked.Index, maphash.Comparable(a.seed, own), maphash.Comparable(a.seed, next)}
}

func (a *audit) open(r *Receipt, call *Body) {
	const block = 1 << 12
	if len(a.requests) == 0 || len(a.requests[len(a.requests)-1]) == block {
		a.requests = append(a.requests, make([]request, 0, block))
	}
	last := &a.requests[len(a.requests)-1]
	*last = append(*last, a.terms(r.Ref, call))
	if !call.Panel.IsZero() {
		p := panel{quorum: call.Panel.Quorum}
		for _, key := range call.Panel.Approvers {
			p.approvers = append(p.approvers, maphash.String(a.seed, key))
		}
		a.panels[r.Index] = p
	}
}

func (a *audit) request(index int64) (request, bool) {
	at := sort.Search(len(a.requests), func(i int) bool { return a.requests[i][0].index > index }) - 1
	if at >= 0 {
		if i, found := slices.BinarySearchFunc(a.requests[at], index, func(r request, index int64) int { return cmp.Compare(r.index, index) }); found {
			return a.requests[at][i], true
		}
	}
	return request{}, false
}

func (a *audit) follow(r *Receipt, body *Body) error {
	if err := a.checkPanel(r, body); err != nil {
		return err
	}
	switch {
	case r.Erased() && r.Kind == Call:
		a.erased.flip(r.Index)
	case r.Kind == Call:
		return a.call(r, body)
	case r.Kind == Approval:
		a.granted[body.Request] = grant{body.Expires, body.NextSession}
	case r.Kind == Denial:
		delete(a.granted, body.Request)
	case r.Kind != Closure:
	case body.Incident == Mismatch, body.Authority != ByHost && body.Outcome == action.Succeeded && !body.About.IsZero() && a.stopped.has(body.About.Index):
		a.defy(r)
	case body.Authority == ByHost:
		a.host(body.About)
	}
	return nil
}

// host counts a call that a host let proceed, once however many of its entries say so.
func (a *audit) host(call Ref) {
	if !call.IsZero() {
		if a.hosted.has(call.Index) {
			return
		}
		a.hosted.flip(call.Index)
	}
	a.By[ByHost]++
}

func (a *audit) defy(r *Receipt) {
	if a.Defied++; a.Defied == 1 {
		a.FirstDefied = r.Ref
	}
}

func (a *audit) checkPanel(r *Receipt, body *Body) error {
	panel, known := a.panels[body.Request.Index]
	switch {
	case !known || body.Request.IsZero():
		return nil
	case body.Authority == ByHost:
		return errors.New("a host's prompt cannot settle a request under dual control")
	case r.Kind == Approval && len(body.Signatures) < panel.quorum:
		return fmt.Errorf("its request needs %d approvers, and it has %d", panel.quorum, len(body.Signatures))
	case slices.ContainsFunc(body.Signatures, func(s Signature) bool { return !slices.Contains(panel.approvers, maphash.String(a.seed, s.Key)) }):
		return errStranger
	}
	return nil
}

func (a *audit) call(r *Receipt, call *Body) error {
	switch {
	case !call.Passed():
		if a.stopped.flip(r.Index); call.Opens() {
			a.open(r, call)
		}
	case call.Authority == ByLease:
		a.By[ByLease]++
		return a.spend(call)
	case call.Authority == ByEntry && !call.Request.IsZero() && a.spent.has(call.Request.Index):
		// The host reported one act twice, and it was counted with its lease.
	case call.Authority == ByEntry && !call.About.IsZero() && a.stopped.has(call.About.Index):
		a.host(call.About)
	case call.Authority != "" && call.Decision.Proceeds():
		authority := Authority(short(string(call.Authority)))
		if len(a.By) >= mostListed && a.By[authority] == 0 {
			authority = "other"
		}
		a.By[authority]++
	case call.Decision.Proceeds() && len(call.Held) > 0:
		return errors.New("it lets an act proceed that policy held, and names no authority for that")
	case call.Decision.Proceeds():
	case call.Began.IsZero():
		a.Observed++
	case call.About.IsZero():
		a.defy(r)
	}
	return nil
}

func (a *audit) spend(call *Body) error {
	lease, granted := a.granted[call.Request]
	delete(a.granted, call.Request)
	asked, known := a.request(call.Request.Index)
	now := a.terms(call.Request, call)
	switch {
	// Approvers sign the request alone, so the machine could copy their approval for a second lease.
	case !granted, call.Request.IsZero(), a.spent.has(call.Request.Index):
		return errors.New("it spends a lease that was never granted, was taken back or was already spent")
	case call.Time.After(lease.expires.Add(leaseGrace)):
		return errors.New("it spends a lease that had expired")
	case a.erased.has(call.Request.Index):
		a.Unchecked++
	case !known, lease.nextSession && now.next != asked.next, !lease.nextSession && now.own != asked.own:
		return errors.New("it spends a lease that was granted for another act, policy, actor, destination or session")
	}
	a.spent.flip(call.Request.Index)
	return nil
}
