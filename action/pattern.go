package action

// A Pattern is a kind of risk found in one action of an act.
type Pattern struct {
	ID string `json:"id"`
	// Version changes when the conditions under which the pattern is found do.
	Version    int    `json:"version"`
	Label      string `json:"label"`
	Severity   string `json:"severity"`   // "medium", "high" or "critical"
	Confidence string `json:"confidence"` // "low", "medium" or "high"
	// Axis is the part of a profile that the pattern concerns.
	Axis string `json:"axis"`
	// Minimum is the mildest decision that suits the action.
	Minimum Decision `json:"minimum_decision"`
	// Action is the index of the action in its act.
	Action   int      `json:"action"`
	Evidence []string `json:"evidence"`
}

// A Score ranks an act among others. It explains, and never decides.
type Score struct {
	// Total and the value of each part run from 0 to 100.
	Total           int  `json:"total"`
	Impact          Part `json:"impact"`
	Exposure        Part `json:"exposure"`
	ControlWeakness Part `json:"control_weakness"`
	Confidence      Part `json:"evidence_confidence"`
}

// IsZero reports whether nothing in the act weighs, so that answers and receipts can leave the score out.
func (s Score) IsZero() bool { return s.Total == 0 }

// A Part is one of the four parts of a score.
type Part struct {
	Value   int      `json:"value"`
	Reasons []string `json:"reasons"`
}
