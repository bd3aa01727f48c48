import type { Plan, ResourceChange } from "../plan/mod.ts";
import type { Selection, Walk } from "../runtime/mod.ts";
import type { Entry, Operation, StateChange } from "../state/mod.ts";
import type { ChangeLimiters } from "./change_limiter.ts";

export interface ChangeCounts {
  added: number;
  changed: number;
  destroyed: number;
  imported: number;
  forgotten: number;
}

/** An apply in progress. */
export interface ApplyContext {
  readonly walk: Walk;
  readonly plan: Plan;
  readonly selection: Selection;
  /** The changes of current objects, by `formatInstance`. */
  readonly changes: ReadonlyMap<string, ResourceChange>;
  /** What earlier runs left in doubt. */
  readonly inDoubt: readonly Operation[];
  /** The ids of the creates in doubt that this run tries again, by `formatInstance`. A new object settles them. */
  readonly repeatedCreates: ReadonlyMap<string, readonly string[]>;
  /** The key under which each create-before-destroy replacement has deposed its old object. */
  readonly deposedKeys: Map<ResourceChange, string>;
  /**
   * For each swap, a promise that resolves once its delete is stored, and says whether the delete succeeded.
   */
  readonly swaps: Map<ResourceChange, PromiseWithResolvers<boolean>>;
  readonly counts: ChangeCounts;
  readonly limiterFor: ChangeLimiters;
  /** Resolves once the entry is durable. */
  store(entry: Entry): Promise<void>;
  /**
   * Stores changes that nothing has to wait for. The journal keeps their order, and reports its own failure.
   */
  note(changes: readonly StateChange[]): void;
}
