package caveat

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/internal/normalize"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/pattern"
	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/internal/workspace"
)

// judgingTime is how long one event may take before it is held. It leaves room to answer within a second.
const judgingTime = 800 * time.Millisecond

var developerProfile = sync.OnceValues(func() (*policy.Profile, error) { return policy.Parse("developer.cedar", policy.Developer) })

// judge keeps the parsed packs from one event to the next, for as long as the user's own stay the same.
type judge struct {
	sync.Mutex
	packs *pack.Library
}

// A Batch explains many events against one view of the disk and the settings, which is faster
// than reading them for each. It does not see later changes, and is not safe for concurrent use.
type Batch struct {
	gate     *Gate
	facts    *workspace.Facts
	packs    *pack.Library
	profile  *policy.Profile
	settings config.Config
	// version digests everything that decides: the profile, the settings and the user's packs.
	version string
	// broken is why the settings cannot be used.
	broken error
}

// Batch reads the settings, and returns a batch that judges by them.
func (g *Gate) Batch() *Batch {
	b := &Batch{gate: g, facts: workspace.New(g.machine), packs: normalize.NewLibrary(filepath.Join(g.machine.GateDir, "packs"))}
	g.judge.Lock()
	if g.judge.packs != nil && g.judge.packs.Version() == b.packs.Version() {
		b.packs = g.judge.packs
	}
	g.judge.packs = b.packs
	g.judge.Unlock()

	settings, settingsErr := config.Load(g.machine.GateDir)
	profile, profileErr := developerProfile()
	b.settings, b.profile, b.broken = settings, profile, cmp.Or(settingsErr, profileErr)
	sum := sha256.Sum256([]byte(policy.Developer + "\x00" + settings.Profile + "\x00" + settings.Posture + "\x00" + b.packs.Version()))
	b.version = hex.EncodeToString(sum[:])
	return b
}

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
	if b.broken != nil {
		return b.fault(event, b.broken)
	}
	if !filepath.IsAbs(event.Cwd) {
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
	v = Verdict{Act: act, Gaps: trace.Gaps, policy: b.version, workspace: trace.Workspace, marks: trace.Marks}
	if err := cmp.Or(v.identify(), v.apply(b.profile)); err != nil {
		return b.fault(event, err)
	}
	v.Posture, v.Approvers = b.settings.Posture, 1
	for _, each := range act.Actions {
		switch each.Category {
		case action.IdentityAuthority, action.Payment, action.Deployment, action.Web3Settlement:
			if v.Posture == config.DualControl && v.Decision == action.Ask {
				v.Approvers = 2
			}
		}
	}
	return v
}

// fault refuses an event that could not be judged. Nobody can approve what nobody has understood.
func (b *Batch) fault(event Event, cause error) Verdict {
	v := Verdict{
		Decision: action.Block, Rule: "fault", Err: cause, policy: b.version,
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
	v.Patterns, v.Score = pattern.Find(&v.Act), pattern.Score(&v.Act)
	v.encoded, err = v.Act.Encode()
	v.Fingerprint, v.EffectKey = action.Fingerprint(v.encoded), v.Act.EffectKey()
	return err
}

// apply gives the verdict the strictest rule over its actions, and says why.
func (v *Verdict) apply(profile *policy.Profile) error {
	rules := make([]policy.Rule, len(v.Act.Actions))
	deciding := 0
	for i := range rules {
		var err error
		if rules[i], err = profile.Decide(&v.Act.Actions[i]); err != nil {
			return err
		}
		if !rules[i].Decision.Proceeds() {
			v.held = append(v.held, i)
		}
		if rules[i].Outranks(rules[deciding]) {
			deciding = i
		}
	}
	rule, cause := rules[deciding], v.Act.Actions[deciding]
	v.Decision, v.Rule, v.Advice, v.destination = rule.Decision, rule.ID, rule.Instead, cause.Target
	if rule.Decision == action.Allow {
		v.Reason = "Nothing here needs a person."
		return nil
	}
	// One approval releases the whole act, so the question names the other held actions too.
	var others []string
	for i, each := range v.Act.Actions {
		if i != deciding && !rules[i].Decision.Proceeds() && phrase(each) != phrase(cause) {
			others = append(others, phrase(each))
		}
	}
	v.Reason = strings.TrimSpace("This " + phrase(cause) + ". " + rule.Why)
	if len(others) > 0 {
		v.Reason += " It also " + others[0]
		if len(others) > 1 {
			v.Reason += fmt.Sprintf(", and does %d more such things", len(others)-1)
		}
		v.Reason += "."
	}
	return nil
}

func phrase(a action.Action) string {
	text := cmp.Or(a.Summary, strings.TrimSpace("runs "+a.Executable+" "+a.Operation+" "+a.Target))
	if a.Subject != "" {
		text += ", as " + a.Subject
	}
	return text
}
