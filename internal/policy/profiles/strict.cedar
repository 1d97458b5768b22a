// The strict profile: these rules, with those of developer.cedar and dual_control.cedar.

@id("weakening") @decision("ask") @approvers("2")
@why("That weakens a safeguard.")
forbid (principal, action, resource)
when { action == Action::"policy_degradation" || context.traits.containsAny(["tampering", "weakens_control"]) }
unless { context.traits.containsAny(["routine", "local"]) };

@id("opaque") @decision("ask") @broad
@why("caveat cannot see what that does, and the strict profile asks about whatever it cannot see.")
@instead("Use a program that caveat knows, or ask the person to describe this one in a pack.")
forbid (principal, action, resource) when { context.coverage == "opaque" };
