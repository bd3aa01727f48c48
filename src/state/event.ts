import type { InstanceAddress, ProviderConfigAddress } from "../addresses/mod.ts";
import type { JsonObject } from "../values/mod.ts";
import type { CheckResult, StoredObject, StoredOutput } from "./model.ts";

/** Puts an object in its place in the state, or with null takes it out. */
export interface ObjectChange {
  readonly kind: "object";
  readonly address: InstanceAddress;
  readonly deposed?: string;
  readonly provider: ProviderConfigAddress;
  readonly object: StoredObject | null;
}

export type StateChange =
  | ObjectChange
  | { readonly kind: "output"; readonly name: string; readonly output: StoredOutput | null }
  | { readonly kind: "checks"; readonly results: readonly CheckResult[] };

/** What a provider was asked to create, so that a later run can ask the same. It has no write-only value. */
export interface CreateRequest {
  /** Empty for a provider without a locked version. */
  readonly providerVersion: string;
  /**
   * The configuration, encoded as a stored object, with the private data and the dependencies that the new
   * object gets.
   */
  readonly config: StoredObject;
  /** The planned object as MessagePack in Base64. JSON could not hold its unknown values. */
  readonly planned: string;
  /** The id of the object that a create-before-destroy replacement is going to depose. */
  readonly replaces?: string;
}

/** A provider call that changes something. */
export interface Operation {
  /** Unique among all runs on one state. */
  readonly id: string;
  readonly address: InstanceAddress;
  readonly deposed?: string;
  readonly action: "create" | "update" | "delete";
  /** Milliseconds since 1970. A journal of version 1 has neither this nor the fields below. */
  readonly startedMs?: number;
  readonly provider?: ProviderConfigAddress;
  /** The planned attributes by which a person finds a new object, such as `name` and `tags.Name`. None is sensitive. */
  readonly identifiers?: Readonly<Record<string, string>>;
  /** Set for a create whose API calls a gateway records. */
  readonly request?: CreateRequest;
  /** What the gateway has recorded so far. Only it understands these records. */
  readonly log?: readonly JsonObject[];
}

/** How far the runs of one saved plan have got. With it, a later run can tell their changes from anyone else's. */
export interface PlanProgress {
  /** The checksum of the plan's file. */
  readonly id: string;
  /**
   * For the slot of each object that those runs have changed, a digest of what they left there, or null if
   * they left it empty.
   */
  readonly slots: Readonly<Record<string, string | null>>;
  /** The creates that have stored an object, and the updates that have succeeded, as `ACTION ADDRESS`. */
  readonly done: readonly string[];
}

/** What a run reports. The changes of one entry are stored together or not at all. */
export type Entry =
  /** The operation is in doubt from here until its `result` or a `settled`. */
  | { readonly kind: "intent"; readonly operation: Operation }
  /** Says which saved plan can resume, if any. With `running`, the entries that follow are its work. */
  | { readonly kind: "plan"; readonly progress?: PlanProgress; readonly running?: boolean }
  /** Adds to the `log` of an operation that has no result yet. */
  | { readonly kind: "log"; readonly id: string; readonly records: readonly JsonObject[] }
  | {
    readonly kind: "result";
    readonly id: string;
    readonly failed: boolean;
    readonly changes: readonly StateChange[];
  }
  /** A step failed and will be tried again. It changes nothing; it tells whoever reads the journal why the run waits. */
  | {
    readonly kind: "retry";
    readonly address: InstanceAddress;
    readonly deposed?: string;
    readonly action: string;
    readonly reason: string;
    /** The number of the coming attempt. */
    readonly attempt: number;
    readonly delayMs: number;
  }
  /** Changes that needed no operation: refreshes, moves, imports, outputs. */
  | { readonly kind: "changes"; readonly changes: readonly StateChange[] }
  /** Operations of earlier runs that are no longer in doubt, and the changes that settle them. */
  | { readonly kind: "settled"; readonly ids: readonly string[]; readonly changes: readonly StateChange[] };

/** An entry on its way to the journal, which calls one of the two functions. */
export interface StateEvent {
  readonly entry: Entry;
  /** The entry is durable. */
  acknowledge(): void;
  /** The entry could not be made durable. */
  refuse(reason: unknown): void;
}
