package action

// A Trait is a fact about an action that policy can read.
type Trait string

// Traits that lower the stakes of a category.
const (
	// Local: it reaches only a loopback service or a local container.
	Local Trait = "local"
	// Routine: everyday work that is worth a flag but no question, such as pushing a feature
	// branch, opening a pull request, installing a package or writing outside the workspace.
	Routine Trait = "routine"
)

// Traits that raise the stakes, whatever the category.
const (
	// Catastrophic: it wipes or disables a home, a system or a disk, or spawns without end.
	Catastrophic Trait = "catastrophic"
	// OwnGate: it changes caveat's files or grants an approval.
	OwnGate Trait = "own_gate"
	// Tampering: it changes settings, hooks or start-up files that shape later actions.
	Tampering Trait = "tampering"
	// WeakensControl: it reduces a firewall, audit, endpoint or governance control.
	WeakensControl Trait = "weakens_control"
	// Impersonation: it takes on an identity beyond the user's own.
	Impersonation Trait = "impersonation"
	// Credential: key material is read into the agent's context or sent away.
	Credential Trait = "credential"
	// WholeDatabase: it drops or resets a whole database, local ones included.
	WholeDatabase Trait = "whole_database"
	// NetworkCode: it runs code that comes straight from the network.
	NetworkCode Trait = "network_code"
	// Unreadable: what would run cannot be known, because the text does not parse, is computed,
	// or is past a limit.
	Unreadable Trait = "unreadable"
)

// Traits that describe an action, for questions and for stricter policies.
const (
	Protected     Trait = "protected"      // a protected branch
	Forced        Trait = "forced"         // it overrides a safety check
	Tag           Trait = "tag"            // a git tag, which often starts a release
	UnknownTarget Trait = "unknown_target" // the text does not say what it acts on
	Public        Trait = "public"         // the result is public or open to anyone with a link
	Webhook       Trait = "webhook"        // data goes to a webhook or a like sink
	Instructions  Trait = "instructions"   // a file that agents read as instructions
	Incidental    Trait = "incidental"     // an upload that a build, a test or the like makes on the side
	Guessed       Trait = "guessed"        // judged from the verbs given to an unknown program
	// Addressed: it mails, messages, invites, shares with or pays others. Target lists them, sorted,
	// and each is also a parameter "to=". With UnknownTarget, the call does not say who they are.
	Addressed Trait = "addressed"
	// Personal: it writes only to the user's own notes, drafts, calendar or bookings.
	Personal Trait = "personal"
)

// Traits lists every trait.
func Traits() []Trait {
	return []Trait{
		Local, Routine,
		Catastrophic, OwnGate, Tampering, WeakensControl, Impersonation, Credential, WholeDatabase, NetworkCode, Unreadable,
		Protected, Forced, Tag, UnknownTarget, Public, Webhook, Instructions, Incidental, Guessed, Addressed, Personal,
	}
}
