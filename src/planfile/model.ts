import type { Plan } from "../plan/mod.ts";
import type { State } from "../state/mod.ts";
import type { Json } from "../values/mod.ts";

/** The configuration and provider versions that a plan was made from, so that a later run can use the same. */
export interface PlanInputs {
  /** The text of each configuration file, by its path from the working folder. */
  readonly files: ReadonlyMap<string, string>;
  /** The folder of each module, by the names of the calls from the root, joined with dots. */
  readonly moduleDirs: ReadonlyMap<string, string>;
  /** By `providerIdentity`. */
  readonly providerVersions: ReadonlyMap<string, string>;
}

/** A plan with all that it takes to show it or apply it in another process. */
export interface SavedPlan extends PlanInputs {
  /** The checksum of its file, once it has been read from one. */
  readonly id?: string;
  /** The plan's `variables` lack the ephemeral ones. */
  readonly plan: Plan;
  /** The names of the ephemeral variables that had been set. */
  readonly ephemeralVariables: readonly string[];
  readonly backend: { readonly type: string; readonly config: Json };
  /** What `-state` named, from the working folder. */
  readonly statePath?: string;
  readonly workspace: string;
  /** The stored state, with its journal folded in, that the plan was made from. */
  readonly baseState: State;
  /** The ids of the operations that were in doubt when the plan was made. */
  readonly inDoubt: readonly string[];
}
