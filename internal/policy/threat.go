package policy

import (
	"sync"

	"github.com/caveat-gate/caveat/internal/config"
	"github.com/caveat-gate/caveat/threat"
)

// autonomousRank returns the rank that chooses the autonomous profile. It loosens, so it counts only
// from the first layer that names a profile, and never from a repository.
func (p *Policy) autonomousRank() Rank {
	rank := p.firstToSet(func(c *config.Config) bool { return c.Profile == config.Autonomous })
	first := p.firstToSet(func(c *config.Config) bool { return c.Profile != "" })
	if rank != first || rank == Repository {
		return nobody
	}
	return rank
}

// Threat returns the mode and scale of the threat state. The first layer sets them, unless it is a
// repository's. Any layer may turn enforcement on.
func (p *Policy) Threat() (threat.Mode, threat.Scale) {
	mode, scale := threat.Enforce, defaultScale()
	if len(p.faults) > 0 {
		return mode, scale
	}
	for i, l := range p.Layers {
		set := &l.Settings.Threat
		if first := i == 0 && l.Rank != Repository; set.Mode == threat.Enforce || first && set.Mode != "" {
			mode = set.Mode
		}
		if i == 0 && l.Rank != Repository && set.Scale != nil {
			scale = *set.Scale
		}
	}
	return mode, scale
}

// defaultScale is shared, since nothing changes the scale of a policy.
var defaultScale = sync.OnceValue(threat.Default)
