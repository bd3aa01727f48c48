import type { Page } from "../merging/batch.ts";
import type { PlainRequest } from "../service.ts";
import type { Lookup, Parameters } from "./lookups.ts";

/** A request, decoded. */
export interface Invocation {
  readonly action: string;
  /** Tells apart the APIs, and their versions, that share a service's name. */
  readonly api: string;
  readonly parameters: Parameters;
}

/** One of the ways in which AWS encodes a call. The provider's version decides which one a service is spoken to in. */
export interface WireProtocol {
  /** Undefined for a request in another protocol. It may throw for a malformed one. */
  decode(request: PlainRequest): Invocation | undefined;
  /** The body of a request. Its path and headers are those of the provider's call. */
  encode(invocation: Invocation): string;
  /** Returns undefined, or throws, when the text is not a whole reply to this action. */
  readPage(lookup: Lookup, body: string): Page | undefined;
}
