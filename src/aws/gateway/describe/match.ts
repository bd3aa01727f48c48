/** Tells whether a request is one that a lookup can merge. */
import { isDeepStrictEqual } from "node:util";
import type { PlainRequest } from "../service.ts";
import { CBOR_PROTOCOL } from "./cbor_protocol.ts";
import { JSON_PROTOCOL } from "./json_protocol.ts";
import type { Lookup } from "./lookups.ts";
import type { Invocation, WireProtocol } from "./protocol.ts";
import { QUERY_PROTOCOL } from "./query_protocol.ts";

const PROTOCOLS = [CBOR_PROTOCOL, JSON_PROTOCOL, QUERY_PROTOCOL];

export interface MatchedCall {
  readonly lookup: Lookup;
  readonly protocol: WireProtocol;
  readonly id: string;
  /** The call without its id. */
  readonly shared: Invocation;
}

export function isWellFormedId(lookup: Lookup, id: unknown): id is string {
  return typeof id === "string" && lookup.idPattern.test(id);
}

/** The call must ask about one id, and have no parameter that the lookup does not know. */
function matchLookup(
  lookup: Lookup,
  protocol: WireProtocol,
  invocation: Invocation,
): MatchedCall | undefined {
  if (invocation.action !== lookup.action) return undefined;
  const id = lookup.selector.first(invocation.parameters);
  if (!isWellFormedId(lookup, id)) return undefined;
  const entries = Object.entries(invocation.parameters);
  const parameters = Object.fromEntries(entries.filter(([name]) => lookup.alongside?.includes(name)));
  const isExact = isDeepStrictEqual(invocation.parameters, { ...parameters, ...lookup.selector.write([id]) });
  return isExact ? { lookup, protocol, id, shared: { ...invocation, parameters } } : undefined;
}

export function matchRequest(lookups: readonly Lookup[], request: PlainRequest): MatchedCall | undefined {
  if (request.method !== "POST" || request.query !== "") return undefined;
  for (const protocol of PROTOCOLS) {
    let invocation: Invocation | undefined;
    try {
      invocation = protocol.decode(request);
    } catch {
      // AWS says what is wrong with a malformed request.
      return undefined;
    }
    if (invocation) return lookups.map((lookup) => matchLookup(lookup, protocol, invocation)).find(Boolean);
  }
  return undefined;
}
