/** The interface between the batcher and the code that merges the calls of one AWS service. */
import { createSharedReads, type SharedReads } from "../../coalesce/mod.ts";
import type { ChangeHint, ObjectHint } from "../../gateway/mod.ts";
import type { ProxiedResponse } from "./http.ts";

/** An HTTP request without its endpoint and signature. In CBOR, its body and the reply's have a character for each byte. */
export interface PlainRequest {
  readonly method: string;
  /** Below the endpoint, from its slash on, percent-encoded as on the wire. */
  readonly path: string;
  /** As on the wire, without the question mark. */
  readonly query: string;
  /** Names are in lower case. Those of the signature and the connection, such as the length, are left out. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export interface PlainResponse {
  readonly status: number;
  /** Names are in lower case. Those of the connection, such as the length, are left out. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** The real endpoint of one service, for one provider block in one region. */
export interface Upstream {
  /**
   * Sends one request within the rate limit and `-parallelism`: a change once, and a read again while
   * it is throttled, a few times. Any answer is returned, a refusal or a throttle too. It throws when there is
   * no whole answer, so that the outcome is unknown.
   */
  send(request: PlainRequest): Promise<PlainResponse>;
}

/**
 * Whether something has been changed: by any call through the gateway that is not a read, and
 * by any change that the run makes, with whichever provider.
 */
export interface Freshness {
  /**
   * True from just before the first change to the end of the run. From then on, no read may be answered from a
   * call that was handed to `Upstream.send` before that read arrived.
   */
  hasChanged(): boolean;
}

export interface ServiceContext {
  readonly upstream: Upstream;
  readonly freshness: Freshness;
  /** Fires at the first interrupt. From then on, no call waits for others to merge with. */
  readonly graceful: AbortSignal;
  /** Adds to the calls of the provider that did not have to be sent. Negative for a call sent on top of them. */
  countSaved(calls: number): void;
}

/**
 * One AWS service, for one provider block in one region. It is told only of objects of that block and region
 * whose type it batches. A hint is advice: the provider may never make the call that it suggests.
 */
export interface Service {
  /** Answers a request of the provider. Throwing tells the provider that the connection was lost. */
  answer(request: PlainRequest): Promise<PlainResponse>;
  /** The run is about to refresh these, in this order, after those that it named earlier. */
  willRefresh?(objects: readonly ObjectHint[]): void;
  /**
   * Nothing that this change depends on is outstanding, and it needs no slot of `-parallelism`, so its call will
   * come soon. It may be told again, with values that have become known since.
   */
  released?(change: ChangeHint): void;
  /** A released change has succeeded, failed or been given up. */
  ended?(key: string): void;
}

/** A service starts nothing that outlives its requests. */
export type CreateService = (context: ServiceContext) => Service;

/** The resource types whose calls a service batches. Many of their reads run at once. */
export interface BatchedTypes {
  readonly reads: ReadonlySet<string>;
  /** Types whose changes may wait for each other in the gateway. Only these are hinted as changes. */
  readonly changes: ReadonlySet<string>;
}

/** Lets identical reads share a call. A successful answer also serves later ones, until `hasChanged`. */
export function sharedReads<Answer extends { status: number; body: string | Buffer } = PlainResponse>(
  context: Pick<ServiceContext, "graceful" | "countSaved">,
  hasChanged: () => boolean,
  maxAgeMs?: number,
): SharedReads<Answer> {
  return createSharedReads<Answer>({
    signal: context.graceful,
    maxAgeMs,
    hasChanged,
    sizeToKeep: ({ status, body }) => status === 200 ? body.length : undefined,
    onShared: () => context.countSaved(1),
  });
}

/** For an answer that may come from a cache, since the SDK corrects its clock by this header. */
export function withoutDate<T extends PlainResponse | ProxiedResponse>(response: T): T {
  const { date: _, ...headers } = response.headers;
  return { ...response, headers };
}
