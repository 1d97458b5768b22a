// Package policy decides on actions.
//
// A built-in profile and up to three layers (organisation, user, repository) supply rules: Cedar
// policies, and settings that act as rules. For each action, every rule that forbids it stands unless
// a permit lifts it, and the strictest that stands decides. Cedar is scanned first and parsed only
// where it could apply, since the hook is a fresh process before every tool call.
package policy

import (
	_ "embed"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/caveat-gate/caveat/internal/config"
)

var (
	//go:embed profiles/developer.cedar
	developerText string
	//go:embed profiles/dual_control.cedar
	dualControlText string
	//go:embed profiles/strict.cedar
	strictText string
	//go:embed profiles/autonomous.cedar
	autonomousText string

	developer   = builtIn("the developer profile", developerText)
	dualControl = builtIn("dual control", dualControlText)
	strict      = builtIn("the strict profile", strictText)
	autonomous  = builtIn("the autonomous profile", autonomousText)
)

// profilesDigest spares a long-lived gate from hashing the profiles for every event.
var profilesDigest = sync.OnceValue(func() string { return digest(developerText + dualControlText + strictText + autonomousText) })

func builtIn(name, text string) func() *set {
	return sync.OnceValue(func() *set { return scan(&file{path: name, text: text, builtIn: true}) })
}

// A Policy is what the layers come to. It is safe for concurrent use.
type Policy struct {
	// Layers are those that exist, by rank.
	Layers []*Layer
	// Trusted says that the repository's layer may loosen.
	Trusted          bool
	Profile, Posture string
	// Approvers are the organisation's if it names any, and otherwise the user's.
	Approvers []string
	// Digest covers every rule and setting.
	Digest string

	home   string
	faults []error
	// sources are in the order in which equally strict rules speak.
	sources []source
	// patternRank is the rank of the patterns' minimum decisions.
	patternRank Rank
	// neverAsk is the setting that refuses instead of asking, if a layer has it.
	neverAsk *Layer
	// resolved remembers where each sensitive path leads.
	resolved sync.Map
}

// A source is some rules, and whose they are. A built-in profile belongs to the first layer that asks for it.
type source struct {
	rules *set
	rank  Rank
	// layer is nil for a built-in profile.
	layer *Layer
}

func compose(home string, layers []*Layer, trusted bool) *Policy {
	p := &Policy{Layers: layers, Trusted: trusted, Profile: config.Developer, home: home, patternRank: User}
	identity := profilesDigest()
	for _, l := range layers {
		identity += "\x00" + l.Rank.String() + l.Digest
		p.faults = append(p.faults, l.faults...)
		if l.Settings.NeverAsk && p.neverAsk == nil {
			p.neverAsk = l
		}
		if len(p.Approvers) == 0 && l.Rank != Repository {
			p.Approvers = l.Settings.Approvers
		}
	}
	if trusted {
		identity += " trusted"
	}
	p.Digest = digest(identity)
	p.choosePosture()
	p.chooseSources()
	return p
}

// choosePosture takes the strictest posture. The first layer sets the floor, which is gate unless it says
// otherwise: were a user free to observe, the organisation's rules would stop nothing.
func (p *Policy) choosePosture() {
	p.Posture = config.Gate
	if len(p.faults) == 0 && len(p.Layers) > 0 && p.Layers[0].Rank != Repository && p.Layers[0].Settings.Posture != "" {
		p.Posture = p.Layers[0].Settings.Posture
	}
	postures := config.Postures()
	for _, l := range p.Layers {
		if slices.Index(postures, l.Settings.Posture) > slices.Index(postures, p.Posture) {
			p.Posture = l.Settings.Posture
		}
	}
}

func (p *Policy) chooseSources() {
	var last []source
	for _, l := range p.Layers {
		if l.Rank == Repository {
			// A stranger's words never replace the profile's reason.
			last = []source{{l.rules, l.Rank, l}}
		} else {
			p.sources = append(p.sources, source{l.rules, l.Rank, l})
		}
	}
	if p.firstToSet(func(c *config.Config) bool { return c.Profile != "" }) == Organisation {
		p.patternRank = Organisation
	}
	p.sources = append(p.sources, source{rules: developer(), rank: p.patternRank})
	strictRank := p.firstToSet(func(c *config.Config) bool { return c.Profile == config.Strict })
	if len(p.faults) > 0 {
		strictRank = Organisation // what is broken may have asked for it
	}
	if strictRank != nobody {
		p.Profile, p.sources = config.Strict, append(p.sources, source{rules: strict(), rank: strictRank})
	} else if rank := p.autonomousRank(); rank != nobody {
		p.Profile, p.sources = config.Autonomous, append(p.sources, source{rules: autonomous(), rank: rank})
	}
	if rank := min(strictRank, p.firstToSet(func(c *config.Config) bool { return c.Posture == config.DualControl })); rank != nobody {
		p.sources = append(p.sources, source{rules: dualControl(), rank: rank})
	}
	p.sources = append(p.sources, last...)
}

const nobody = Repository + 1

func (p *Policy) firstToSet(sets func(*config.Config) bool) Rank {
	for _, l := range p.Layers {
		if sets(&l.Settings) {
			return l.Rank
		}
	}
	return nobody
}

// Broken returns the first thing that is wrong with the policy, or nil.
func (p *Policy) Broken() error {
	if len(p.faults) == 0 {
		return nil
	}
	first, _, _ := strings.Cut(p.faults[0].Error(), "\n")
	return errors.New(first)
}

// Has reports whether there is a layer of that rank.
func (p *Policy) Has(rank Rank) bool {
	return slices.ContainsFunc(p.Layers, func(l *Layer) bool { return l.Rank == rank })
}

// Repository returns the repository's layer, or nil.
func (p *Policy) Repository() *Layer {
	if n := len(p.Layers); n > 0 && p.Layers[n-1].Rank == Repository {
		return p.Layers[n-1]
	}
	return nil
}
