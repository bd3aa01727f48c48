import type { ProviderAddress } from "../addresses/mod.ts";
import type { Diagnostic } from "../diagnostics/mod.ts";
import type { BlockSchema, Value } from "../values/mod.ts";
import type { Attributes, ChangeHint, ObjectHint } from "./hints.ts";
import type { Recorder } from "./recording.ts";

/** Variables to add to the environment of a provider's process. */
export type ProviderEnvironment = Readonly<Record<string, string>>;

/** Time that one API call lost to throttling. Both times are those of `performance.now`. */
export interface ThrottledWait {
  /** The service and the action, without any argument. */
  readonly call: string;
  readonly startMs: number;
  readonly endMs: number;
}

export interface GatewayOptions {
  /** Whether calls are merged. Creates are recorded either way. */
  readonly batch: boolean;
  /** How many merged calls may be on their way to the cloud at once. */
  readonly parallelism: number;
  /** The environment and the folder that providers are started with. */
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly dir: string;
  /** Ends every wait for further calls to merge. */
  readonly graceful: AbortSignal;
  /** Ends the calls that are on their way. */
  readonly urgent: AbortSignal;
  /** Says why a provider configuration goes without the gateway, or without a part of it. */
  onWarning(diagnostic: Diagnostic): void;
  readonly onThrottled?: (wait: ThrottledWait) => void;
}

/** A proxy between one run's providers and their cloud. It listens from its first route until it is disposed. */
export interface Gateway extends AsyncDisposable {
  /** Whether it knows the API calls of this provider. */
  serves(provider: ProviderAddress): boolean;
  /** What most routes need in their provider's environment, so that it can start before its route is known. */
  readonly environment: ProviderEnvironment;
  /** Loads what a route will need. The pool calls it while a provider that the gateway serves is starting. */
  prepare(): void;
  /**
   * For one provider configuration, which messages call `name`. Undefined where the gateway cannot be sure to
   * send what the provider would have sent; the provider then talks to its cloud directly.
   */
  route(name: string, config: Value): Promise<Route | undefined>;
  /**
   * Whether the delete and the create of this replacement can go to the cloud as one atomic call, a swap. That
   * is safe only where the two objects cannot both exist, so that a create which succeeds proves the delete.
   */
  canSwap(type: string, before: Attributes, after: Attributes): boolean;
  /**
   * The run is about to change something, with whichever provider or provisioner, or it waits for someone else's
   * change. From then on, no read gets the answer to an earlier one.
   */
  expectChange(): void;
  /** The providers' calls, less those that were sent. Repeats of a throttled read count on neither side. */
  savedCalls(): number;
}

/** The way of one provider configuration through the gateway. It ignores hints about types that it does not merge. */
export interface Route {
  /** What the provider's process must have been started with. */
  readonly environment: ProviderEnvironment;
  /** Calls `configure` with the provider's configuration. That holds the gateway's secret: never store or show it. */
  configure<T>(configure: (config: Value) => Promise<T>): Promise<T>;
  /** `meta` is the provider's schema of `provider_meta`. Undefined, after one warning, if it cannot tag its calls. */
  recorder(meta: BlockSchema | undefined): Recorder | undefined;
  /** Whether reads of this resource type are merged, so that many should run at once. */
  batchesReads(type: string): boolean;
  /** Whether changes of this resource type may wait for each other in the gateway. */
  batchesChanges(type: string): boolean;
  /**
   * Given all such changes of a plan, names the group of each. A change waits only for others of its group. The
   * name is empty if the changes cannot be told apart.
   */
  groupChanges(planned: readonly ChangeHint[]): (change: ChangeHint) => string;
  /** The run is about to refresh these, in this order, after those that it named earlier. */
  willRefresh(objects: readonly ObjectHint[]): void;
  /** The change's call will come soon. It may be told again, with values that have become known since. */
  released(change: ChangeHint): void;
  /** A released change has succeeded, failed or been given up. */
  ended(key: string): void;
}
