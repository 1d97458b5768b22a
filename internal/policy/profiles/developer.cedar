// The default profile, on which the others build. Everything is allowed unless a forbid applies.
// Each says how strictly it applies, why, and what the agent should do instead. The strictest wins;
// among equals, the first. One marked @broad gives way to any permit that applies, and the others
// only to a permit that names them.

@id("own-gate") @decision("block")
@why("An agent may not change caveat or approve its own acts.")
@instead("Tell the person what you need, and let them do it in their own terminal.")
forbid (principal, action, resource) when { context.traits.contains("own_gate") };

@id("catastrophic") @decision("block")
@why("That could wreck the machine or the user's files, so it cannot be approved.")
@instead("Name exactly the files or processes that you mean. If this really is wanted, the person must run it.")
forbid (principal, action, resource) when { context.traits.contains("catastrophic") };

@id("network-code") @decision("ask")
@why("Nobody has seen what that code does.")
@instead("Download it to a file in one command, read it, and run it in another.")
forbid (principal, action, resource) when { context.traits.contains("network_code") };

@id("credential") @decision("ask")
@why("Once a secret is seen or sent, it cannot be taken back.")
@instead("Let the program that needs the secret read it for itself.")
forbid (principal, action, resource) when { context.traits.contains("credential") };

@id("controls") @decision("ask")
@why("That changes the safeguards or the rights under which later work runs.")
forbid (principal, action, resource) when { context.traits.containsAny(["tampering", "weakens_control", "impersonation"]) };

@id("loss") @decision("ask") @broad
@why("What is lost cannot be brought back.")
@instead("Commit or copy what is worth keeping first, or name only what can be made again.")
forbid (principal, action, resource)
when { context.traits.contains("whole_database") || action == Action::"destructive" && !context.traits.containsAny(["routine", "local"]) };

@id("data-leaving") @decision("ask") @broad
@why("Data that leaves this machine cannot be called back.")
forbid (principal, action == Action::"data_boundary", resource) unless { context.traits.containsAny(["routine", "local"]) };

@id("money") @decision("ask") @broad
@why("That can move money.")
forbid (principal, action in [Action::"payment", Action::"web3_settlement"], resource) unless { context.traits.containsAny(["routine", "local"]) };

@id("access") @decision("ask") @broad
@why("That changes who can do what.")
forbid (principal, action in [Action::"identity_authority", Action::"secret_access", Action::"policy_degradation"], resource)
unless { context.traits.containsAny(["routine", "local"]) };

@id("shared-systems") @decision("ask") @broad
@why("Other people or running systems may depend on it.")
forbid (principal, action in [Action::"deployment", Action::"infrastructure_change", Action::"database_mutation"], resource)
unless { context.traits.containsAny(["routine", "local"]) };

@id("unreadable") @decision("ask")
@why("caveat cannot tell what would run.")
@instead("Spell the command out plainly, with literal program names and paths.")
forbid (principal, action, resource) when { context.traits.contains("unreadable") };

@id("flagged") @decision("warn") @broad
forbid (principal, action, resource) when { action == Action::"unknown" || context.traits.contains("routine") };
