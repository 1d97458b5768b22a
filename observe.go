package caveat

import (
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/config"
)

// Observes reports whether the verdict's posture stops nothing.
func (v *Verdict) Observes() bool { return v.Posture == config.Observe || v.Posture == config.Warn }

// Notice is what the warn posture shows a person about an act that was not held, or "".
func (v *Verdict) Notice() string {
	switch {
	case v.Posture != config.Warn || v.Would == "":
		return ""
	case v.Would == action.Ask:
		return "caveat would have asked: " + v.Reason
	}
	return "caveat would have refused: " + v.Reason
}

// observed lets an act pass whatever policy made of it.
func observed(v Verdict) Verdict {
	if !v.Decision.Proceeds() {
		v.Would, v.Decision, v.Advice = v.Decision, action.Warn, ""
	}
	return v
}
