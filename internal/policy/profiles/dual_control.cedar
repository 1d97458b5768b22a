// What needs two approvers, under the dual_control posture and under the strict profile.

@id("dual-control") @decision("ask") @approvers("2") @broad
@why("It touches identity, money or production.")
forbid (principal, action in [
  Action::"identity_authority", Action::"payment", Action::"web3_settlement",
  Action::"deployment", Action::"infrastructure_change", Action::"database_mutation"
], resource)
unless { context.traits.containsAny(["routine", "local"]) };

@id("dual-control-production") @decision("ask") @approvers("2") @broad
@why("It changes production.")
forbid (principal, action, resource) when { context.production } unless { action == Action::"observation" };
