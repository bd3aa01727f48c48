/**
 * A create is one quick call and then a long wait. If the journal holds what the cloud answered, the same create
 * can be run again after a kill, be given those answers, and go on from where it was. This is the interface for
 * recording and replaying those calls. The run stores the records, and only the gateway understands them.
 */
import type { BlockSchema, JsonObject, Value } from "../values/mod.ts";

/** How far a recorded create may go beyond the calls that its log already answers. */
export type RecordingMode =
  /** Every call goes to the cloud, and those that matter are added to the log. */
  | "perform"
  /**
   * No further call does, so the provider fails at once, and usually returns the object's id with its error.
   * Only a read that it insists on goes to the cloud.
   */
  | "identify"
  /** Reads go to the cloud, and changes do not. The provider succeeds if nothing was left to change. */
  | "observe";

export interface RecordingOptions {
  /** The id of the operation. The provider tags each of its calls with it. */
  readonly id: string;
  readonly mode: RecordingMode;
  /** What earlier runs of this operation appended. */
  readonly log: readonly JsonObject[];
  /** The resource's schema, and the object as it was planned. */
  readonly block: BlockSchema;
  readonly planned: Value;
  /** The module's `provider_meta`. */
  readonly meta: Value | undefined;
  /** Write-only and ephemeral texts, which must not reach the log. */
  readonly secrets: readonly string[];
  /** Resolves once the records are durable. Only the mode `perform` calls it. */
  append(records: readonly JsonObject[]): Promise<void>;
}

/** What the calls of a create have done to the cloud, in this run and in earlier ones. */
export type Effect =
  /** No call that changes something was sent, or the cloud refused each one. */
  | "none"
  /** The first change got no answer, but it has a token that makes it safe to send again. */
  | "repeatable"
  /** The cloud accepted a change, and its answer is in the log. */
  | "accepted"
  /** A change got no answer and cannot be repeated safely, or the log is of another account or endpoint. */
  | "unknown";

export interface RecordingSummary {
  readonly effect: Effect;
  /** Why the effect is unknown, as the end of a sentence. */
  readonly reason?: string;
  /** Whether the provider got as far as its first change. If not, it failed before the log could be tried. */
  readonly reachedChange: boolean;
  /** How long a read may still miss the new object, since the cloud is only eventually consistent. */
  readonly unsettledMs: number;
  /** The cloud kept answering that the object is not there. */
  readonly notFound: boolean;
  /** The provider made up a name other than the recorded one, so its reads prove nothing about the object. */
  readonly renamed: boolean;
}

/** The calls of one create, from before the provider is asked until `finish`. */
export interface Recording {
  /** What to give the provider as `provider_meta`. */
  readonly meta: Value;
  /** The planned object, with the names that the provider generated in an earlier run. */
  readonly planned: Value;
  /** Resolves if the provider keeps repeating a call that is refused, as it may until its own timeout. */
  readonly stalled: Promise<void>;
  /** For when the provider has returned or stalled. It waits for the changes that are still on the wire, and records them. */
  finish(): Promise<RecordingSummary>;
}

/** Records the creates of one provider configuration. */
export interface Recorder {
  record(options: RecordingOptions): Recording;
  /** `provider_meta` for an update or a delete, so that its calls are not taken for those of some create. */
  exempt(meta: Value | undefined): Value;
}
