import { formatInstance } from "../addresses/mod.ts";
import type { ProvisionerEvent } from "../backends/mod.ts";
import type { Plan, ResourceChange } from "../plan/mod.ts";
import { select, type Selection, type Walk } from "../runtime/mod.ts";
import type { Entry, Operation, StateChange } from "../state/mod.ts";
import type { ChangeLimiters } from "./change_limiter.ts";

export interface ChangeCounts {
  added: number;
  changed: number;
  destroyed: number;
  imported: number;
  forgotten: number;
}

/** What decides the order of an apply's tasks. */
export interface OrderContext {
  readonly walk: Walk;
  readonly plan: Plan;
  readonly selection: Selection;
  /** The changes of current objects, by `formatInstance`. */
  readonly changes: ReadonlyMap<string, ResourceChange>;
  /**
   * For each swap, a promise that resolves once its delete is stored, and says whether the delete succeeded.
   */
  readonly swaps: Map<ResourceChange, PromiseWithResolvers<boolean>>;
}

export function orderContext(walk: Walk, plan: Plan): OrderContext {
  const current = plan.changes.filter(({ deposed }) => deposed === undefined);
  return {
    walk,
    plan,
    selection: select(walk.structure, plan.priorState, plan.targets, plan.excludes),
    changes: new Map(current.map((change) => [formatInstance(change.address), change])),
    swaps: new Map(),
  };
}

/** An apply in progress. */
export interface ApplyContext extends OrderContext {
  /** What earlier runs left in doubt. */
  readonly inDoubt: readonly Operation[];
  /** The ids of the creates in doubt that this run tries again, by `formatInstance`. A new object settles them. */
  readonly repeatedCreates: ReadonlyMap<string, readonly string[]>;
  /** The key under which each create-before-destroy replacement has deposed its old object. */
  readonly deposedKeys: Map<ResourceChange, string>;
  readonly counts: ChangeCounts;
  readonly limiterFor: ChangeLimiters;
  /** Set if the store shows runs. */
  readonly reportProvisioners?: (event: ProvisionerEvent) => void;
  /** Resolves once the entry is durable. */
  store(entry: Entry): Promise<void>;
  /**
   * Stores changes that nothing has to wait for. The journal keeps their order, and reports its own failure.
   */
  note(changes: readonly StateChange[]): void;
}
