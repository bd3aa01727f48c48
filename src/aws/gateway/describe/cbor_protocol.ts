/** Smithy's RPC v2 CBOR protocol, which newer providers speak to CloudWatch. A body has one character for each byte. */
import { cbor } from "@smithy/core/cbor";
import type { Page } from "../merging/batch.ts";
import { arrayOf, elementsOf, entriesOf, mapOf } from "./cbor_outline.ts";
import type { Lookup, Parameters } from "./lookups.ts";
import type { Invocation, WireProtocol } from "./protocol.ts";

function decodeValue(bytes: string): unknown {
  return cbor.deserialize(Uint8Array.from(Buffer.from(bytes, "latin1")));
}

function encodeValue(value: unknown): string {
  return Buffer.from(cbor.serialize(value)).toString("latin1");
}

export const CBOR_PROTOCOL: WireProtocol = {
  decode({ headers, path, body }): Invocation | undefined {
    const [, api, action] = /^\/service\/([^/]+)\/operation\/(\w+)$/.exec(path) ?? [];
    if (headers["smithy-protocol"] !== "rpc-v2-cbor" || !api || !action) return undefined;
    return { api, action, parameters: { ...decodeValue(body) as Parameters } };
  },
  encode: ({ parameters }): string => encodeValue(parameters),
  readPage({ list, idFields, paging }: Lookup, body: string): Page | undefined {
    const fields = new Map(entriesOf(body).map((entry) => [decodeValue(entry[0]), entry]));
    const [objects, token] = [fields.get(list), fields.get(paging?.[1])];
    const others = [...fields.values()].filter((entry) => entry !== objects && entry !== token);
    return {
      // A page without objects may leave its list out.
      items: (objects ? elementsOf(objects[1]) : []).map((text) => {
        const object = decodeValue(text) as Parameters;
        return { ids: idFields.map((name) => object[name]).filter((id) => typeof id === "string"), text };
      }),
      nextToken: token && decodeValue(token[1]) as string || undefined,
      wrap: (items) => mapOf([[encodeValue(list), arrayOf(items)], ...others]),
    };
  },
};
