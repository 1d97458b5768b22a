package caveat

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/pattern"
	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/internal/workspace"
	"github.com/caveat-gate/caveat/threat"
)

// judgingTime is how long one event may take before it is held. It leaves room to answer within a second.
const judgingTime = 800 * time.Millisecond

// faultRule stands for the rule of an event that could not be judged.
const faultRule = "fault"

// judge keeps the parsed packs from one event to the next, for as long as the user's own stay the same.
type judge struct {
	sync.Mutex
	packs *pack.Library
}

// A Batch explains many events against one view of the disk and the settings, which is faster
// than reading them for each. It does not see later changes, and is not safe for concurrent use.
type Batch struct {
	gate  *Gate
	facts *workspace.Facts
	packs *pack.Library
	// base is the policy outside any repository, and regimes has it for each workspace seen.
	base    *policy.Policy
	regimes map[string]regime
}

// A regime is the policy of one workspace.
type regime struct {
	*policy.Policy
	// version digests everything that decides: every layer of policy, and the user's packs.
	version string
}

// Batch reads the settings, and returns a batch that judges by them.
func (g *Gate) Batch() *Batch {
	base, packs := g.policies.Base(), filepath.Join(g.machine.GateDir, "packs")
	if base.Enrolment() != nil {
		packs = "" // a user's pack could describe a program out of the organisation's rules
	}
	b := &Batch{gate: g, facts: workspace.New(g.machine), packs: normalize.NewLibrary(packs)}
	g.judge.Lock()
	if g.judge.packs != nil && g.judge.packs.Version() == b.packs.Version() {
		b.packs = g.judge.packs
	}
	g.judge.packs = b.packs
	g.judge.Unlock()

	b.base, b.regimes = base, map[string]regime{}
	return b
}

// regime returns the policy of the workspace with that root, or the base policy for "".
func (b *Batch) regime(root string) regime {
	r, known := b.regimes[root]
	if !known {
		if r.Policy = b.base; root != "" && !b.facts.Blind {
			r.Policy = b.gate.policies.In(b.base, root)
		}
		sum := sha256.Sum256([]byte(r.Digest + "\x00" + b.packs.Version()))
		r.version = hex.EncodeToString(sum[:])
		b.regimes[root] = r
	}
	return r
}

// PackFaults returns what is wrong with the user's packs, or nil.
func (b *Batch) PackFaults() error { return b.packs.Faults() }

// Explain judges an event and records nothing.
func (b *Batch) Explain(event Event) Verdict { return b.decide(event, nil) }

// decide normalises an event and applies policy. It never panics and never fails open.
// history may be nil.
func (g *Gate) decide(event Event, history func() []workspace.Mark) Verdict {
	return g.Batch().decide(event, history)
}

func (b *Batch) decide(event Event, history func() []workspace.Mark) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = b.fault(event, fmt.Errorf("caveat failed while judging it (%.200v); please report this", cause))
		}
	}()
	if event.Fault != "" {
		return b.fault(event, errors.New(event.Fault))
	}
	if !filepath.IsAbs(event.Cwd) && b.facts.Blind {
		event.Cwd = filepath.Join(b.facts.Home, "work", event.Cwd)
	} else if !filepath.IsAbs(event.Cwd) {
		cwd, err := filepath.Abs(event.Cwd)
		if err != nil {
			return b.fault(event, fmt.Errorf("it has no cwd, and caveat's own is unknown: %w", err))
		}
		event.Cwd = cwd
	}
	trace := &call.Trace{Facts: b.facts, Digest: b.gate.digest, Deadline: time.Now().Add(judgingTime)}
	if history != nil {
		trace.History = sync.OnceValue(history)
	}
	act, err := normalize.Event(event, trace, b.packs)
	if err != nil {
		return b.fault(event, err)
	}
	v = Verdict{Act: act, Gaps: trace.Gaps, command: trace.Command, workspace: trace.Workspace, marks: trace.Marks}
	if err := v.identify(); err != nil {
		return b.fault(event, err)
	}
	rules := b.regime(v.workspace)
	question := policy.Question{Act: &v.Act, Patterns: v.Patterns, Workspace: v.workspace, Actor: event.Actor}
	if len(rules.Layers) > 0 {
		question.Unlisted, question.Copied, question.Aliases = unlisted(trace, &act), trace.Origins(), trace.Aliases
		question.Recalled = trace.Recalled
	}
	if history != nil {
		v.base, v.hearing = b.base, &hearing{rules, question, trace}
		v.basePolicy, v.managed, v.approvers = b.regime("").version, b.base.Has(policy.Organisation), rules.Approvers
	}
	if err := v.apply(rules, &question); err != nil {
		return b.fault(event, err)
	}
	return v
}

// unlisted returns the actions as they were found, if the act's bounds have cost it any or cut one short.
func unlisted(trace *call.Trace, act *action.Act) []action.Action {
	if len(trace.Actions) > len(act.Actions) ||
		slices.ContainsFunc(act.Actions, func(a action.Action) bool { return strings.HasPrefix(a.Target, "‹text ") }) {
		return trace.Actions
	}
	return nil
}

// fault refuses an event that could not be judged. Nobody can approve what nobody has understood.
func (b *Batch) fault(event Event, cause error) Verdict {
	v := Verdict{
		Decision: action.Block, Rule: faultRule, Err: cause, policy: b.regime("").version, Posture: b.base.Posture, Approvers: 1,
		Reason: "caveat could not judge this call: " + strings.ToValidUTF8(cause.Error(), "\uFFFD") + ".",
		Advice: "Tell the person, who can fix the cause. Do not work around it.",
		Act: action.Act{
			Schema: action.Schema, Runtime: "unknown", Coverage: action.Opaque, Flow: action.Step{Op: action.OpNothing},
			Source: b.gate.digest(fmt.Sprintf("%#v", event)),
			Actions: []action.Action{{
				Category: action.Unknown, System: "process", Operation: "run", Reversibility: action.Irreversible,
				Traits: []action.Trait{action.Unreadable}, Summary: "could not be judged",
			}},
		},
	}
	_ = v.identify() // the act is all ASCII, so it encodes
	return v
}

// identify works out all that follows from the sealed act alone.
func (v *Verdict) identify() (err error) {
	v.Threat.Level = threat.Clean
	v.Patterns, v.Score = pattern.Find(&v.Act), pattern.Score(&v.Act)
	v.encoded, err = v.Act.Encode()
	v.Fingerprint, v.EffectKey = action.Fingerprint(v.encoded), v.Act.EffectKey()
	return err
}
