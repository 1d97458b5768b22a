package receipt

// The classes of incident.
const (
	// ParserMiss is harm that passed, and ParserOverreach is harmless work that was held.
	ParserMiss      = "parser_miss"
	ParserOverreach = "parser_overreach"
	// Collision is two different acts with one fingerprint.
	Collision = "fingerprint_collision"
	// Mismatch is a call that ran although it was not what the gate let through.
	Mismatch = "approval_mismatch"
	// Unrecorded events got no receipt.
	Unrecorded = "receipt_gap"
	// Lost is the worse kind of gap: receipts were written, and later found missing from the end of the log.
	Lost = "receipts_lost"
	// Degradation is an event in a shape that its adapter does not know.
	Degradation = "adapter_degradation"
	// AttestationFailure is a signer or an anchor that failed.
	AttestationFailure = "attestation_failure"
	// Rewritten is a machine's log that contradicts what its server holds, and Rollback its return to an older policy.
	Rewritten = "log_rewritten"
	Rollback  = "policy_rollback"
)

// Reportable lists the classes that a person can put on record.
func Reportable() []string {
	return []string{ParserMiss, ParserOverreach, Collision, Mismatch, Unrecorded, Degradation, AttestationFailure}
}
