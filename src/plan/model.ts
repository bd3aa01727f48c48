import type { InstanceAddress, InstanceKey, ProviderConfigAddress, Target } from "../addresses/mod.ts";
import type { ProviderPlan, Reads } from "../runtime/mod.ts";
import type { CheckResult, Operation, State, StateChange } from "../state/mod.ts";
import type { Path, Value } from "../values/mod.ts";
import type { ImportKey } from "../wording/mod.ts";

export type PlanMode = "normal" | "destroy" | "refresh-only";

export type Action =
  | "no-op"
  | "create"
  | "read"
  | "update"
  | "delete"
  | "delete-then-create"
  | "create-then-delete"
  | "create-then-forget"
  | "forget";

/** These are spelled as in the JSON plans of Terraform and OpenTofu. */
export type ActionReason =
  | "replace_because_tainted"
  | "replace_because_cannot_update"
  | "replace_by_request"
  | "replace_by_triggers"
  | "delete_because_no_resource_config"
  | "delete_because_no_module"
  | "delete_because_wrong_repetition"
  | "delete_because_count_index"
  | "delete_because_each_key"
  | "delete_because_enabled_false"
  | "delete_because_no_move_target"
  | "read_because_config_unknown"
  | "read_because_dependency_pending"
  | "read_because_check_nested";

/** What will happen to one object. */
export interface ResourceChange {
  readonly address: InstanceAddress;
  /** Set when the object moves. */
  readonly previousAddress?: InstanceAddress;
  readonly deposed?: string;
  readonly provider: ProviderConfigAddress;
  readonly action: Action;
  readonly reason?: ActionReason;
  /**
   * `before` and `after` are null where there is no object. Both carry their sensitive marks, including the
   * schema's.
   */
  readonly before: Value;
  readonly after: Value;
  readonly beforeIdentity?: Value;
  readonly afterIdentity?: Value;
  /** The attributes whose change forces the replacement. */
  readonly replacePaths: readonly Path[];
  /** The provider's private data, which it gets back when it deletes the object. */
  readonly private?: Uint8Array;
  /**
   * The dependencies that the existing object was made with, which decide when it can be destroyed. A destroy
   * that refreshes adds the configured ones.
   */
  readonly builtOn?: readonly string[];
  readonly importing?: { readonly id?: string; readonly identity?: Value };
  /** The block that `-generate-config-out` wrote for the imported object. */
  readonly generatedConfig?: string;
  /** An earlier run began to create this object and never learnt the result, so it may exist already. */
  readonly mayExist?: boolean;
  /** The id of a create in doubt that this change finishes, in place of making a second object. */
  readonly finishes?: string;
}

export interface OutputChange {
  readonly name: string;
  readonly action: "no-op" | "create" | "update" | "delete";
  /** `before` and `after` are marked as a whole when the output is sensitive. */
  readonly before: Value;
  readonly after: Value;
}

/** A create in doubt that no run can finish, so that its object may exist outside the state. */
export interface OpenCreate extends Operation {
  /** Whether the plan makes the object again, finds another at its address, or leaves the address empty. */
  readonly fate: "repeated" | "filled" | "left";
  /** Why it cannot be finished, as the end of a sentence. */
  readonly reason?: string;
  /** An existing object that has the name which the create asked for. */
  readonly found?: ImportKey;
}

/** What planning one create or update has worked out, which an apply in the same run need not do again. */
export interface KeptPlan {
  readonly providerPlan: ProviderPlan;
  /** The instance's evaluated body, and what that evaluation read. */
  readonly config: Value;
  readonly reads: Reads;
}

/** All that an apply needs beside the configuration and the providers. */
export interface Plan {
  readonly mode: PlanMode;
  /** RFC 3339. */
  readonly timestamp: string;
  /** The stored state that the plan was made from. */
  readonly base: { readonly lineage: string; readonly serial: number };
  /** The root module's variables, as given. Ephemeral ones must not be saved. */
  readonly variables: ReadonlyMap<string, Value>;
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
  /** In address order, no-ops included. */
  readonly changes: readonly ResourceChange[];
  /** What changed outside: updates and deletes that the refresh found. */
  readonly drift: readonly ResourceChange[];
  /** The changes of the root module's outputs, sorted by name. */
  readonly outputs: readonly OutputChange[];
  readonly checks: readonly CheckResult[];
  /** The state after moves, imports, upgrades and the refresh. */
  readonly priorState: State;
  /** The changes that turn the stored state into `priorState`. */
  readonly refreshed: readonly StateChange[];
  /** The operations in doubt that applying this plan settles. A create that it repeats must store an object first. */
  readonly settles: readonly Operation[];
  /**
   * The providers' plans for the creates and updates, by `formatInstance`. An apply in the same run removes
   * each one as it uses it, and need not ask the provider again. A saved plan does not keep them.
   */
  readonly providerPlans?: Map<string, KeptPlan>;
  /** The creates in doubt that the user is warned about. A saved plan does not keep them. */
  readonly openCreates?: readonly OpenCreate[];
  /** Whether a refresh-only plan stores other dependencies or `create_before_destroy`. A saved plan does not keep it. */
  readonly reorders?: boolean;
  /** The keys of each module call, by the calling instance's address and the call: `module.a[0].module.b`. */
  readonly moduleKeys: ReadonlyMap<string, readonly InstanceKey[]>;
  /** The outputs whose values the apply takes from the plan, by address: `module.a[0].output.b`. */
  readonly knownOutputs: ReadonlyMap<string, Value>;
}

function hasEffect(change: ResourceChange): boolean {
  return change.action !== "no-op" || change.previousAddress !== undefined || change.importing !== undefined;
}

/** Whether there is anything to approve. `-detailed-exitcode` gives 2 for such a plan. */
export function hasChanges(plan: Plan): boolean {
  if (plan.outputs.some((output) => output.action !== "no-op")) return true;
  if (plan.mode === "refresh-only" && plan.drift.length > 0) return true;
  return plan.changes.some(hasEffect);
}
