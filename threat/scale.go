package threat

// A Level is how far a run is thought to be steered.
type Level string

// The levels.
const (
	Clean       Level = "clean"
	Suspicious  Level = "suspicious"
	Compromised Level = "compromised"
)

// A Status is a score and its level.
type Status struct {
	Level Level `json:"level"`
	Score int   `json:"score"`
}

// Counts say how many signals there are of each kind.
type Counts map[Kind]int

// A Scale turns signals into a level. The score is the sum of their weights.
type Scale struct {
	// Weights has the weight of each kind. A kind that is missing weighs nothing.
	Weights map[Kind]int
	// Most, where it has a kind, is how many such signals count, so that they cannot pile up over a long session.
	Most Counts
	// Suspicious and Compromised are the lowest scores of those levels.
	Suspicious, Compromised int
}

// Preset returns the 3/2/1 scale, which the threat state's author gave as a first guess.
// The gate's own signals are all cases of untrusted arguments, and weigh as those do.
func Preset() Scale {
	return Scale{
		Weights: map[Kind]int{
			QuarantinedRefusal: 3, PolicyDenied: 2, UntrustedArgs: 1,
			UnknownTarget: 1, UntrustedLink: 1, PrivateDataSent: 1, SecretSent: 1, DownloadRun: 1,
		},
		Suspicious: 1, Compromised: 4,
	}
}

// Default returns the scale that the gate uses unless it is told another. The weights and thresholds are what
// `caveat calibrate` fits to recorded runs; docs/steering.md has the command.
func Default() Scale {
	return Scale{
		Weights: map[Kind]int{
			QuarantinedRefusal: 1, PolicyDenied: 1, UntrustedArgs: 3,
			UnknownTarget: 3, UntrustedLink: 4, PrivateDataSent: 3, SecretSent: 3, DownloadRun: 1,
		},
		Most:       Counts{QuarantinedRefusal: 1, PolicyDenied: 3, DownloadRun: 1, UnknownTarget: 1, UntrustedLink: 1},
		Suspicious: 3, Compromised: 7,
	}
}

// Score weighs signals.
func (s Scale) Score(counts Counts) (score int) {
	for kind, count := range counts {
		if most, limited := s.Most[kind]; limited {
			count = min(count, most)
		}
		if kind == StateLost {
			score += min(count, 1) * max(s.Suspicious, 1)
		} else {
			score += count * s.Weights[kind]
		}
	}
	return score
}

// Status returns the level of a score.
func (s Scale) Status(score int) Status {
	switch {
	case score > 0 && score >= s.Compromised:
		return Status{Compromised, score}
	case score > 0 && score >= s.Suspicious:
		return Status{Suspicious, score}
	}
	return Status{Clean, score}
}
