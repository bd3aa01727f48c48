/** Converts between holdfast's values and the messages of the plugin protocol. */
import { concealed, type Diagnostic, error } from "../../diagnostics/mod.ts";
import {
  type BlockSchema,
  ConversionError,
  decodeMsgpack,
  encodeMsgpack,
  impliedType,
  isJsonObject,
  type Json,
  memberTypes,
  nullValue,
  numberValue,
  parseJson,
  type Path,
  type PathStep,
  stringifyJson,
  stringValue,
  type Type,
  type Value,
  valueFromJson,
} from "../../values/mod.ts";
import type { EphemeralLease, RawObject, RemoteObject, ResourceSchema } from "../provider.ts";
import type { DIAGNOSTIC, DYNAMIC_VALUE, IDENTITY, PATH, RAW_STATE, TIMESTAMP } from "./messages.ts";
import type { MessageFields } from "./protobuf.ts";

type WireValue = MessageFields<typeof DYNAMIC_VALUE>;
type WireIdentity = MessageFields<typeof IDENTITY>;

export interface WireObject {
  readonly value?: WireValue;
  readonly private?: Uint8Array;
  readonly identity?: WireIdentity;
}

export interface WireReply {
  readonly diagnostics?: readonly MessageFields<typeof DIAGNOSTIC>[];
  readonly deferred?: unknown;
}

const WARNING = 2;

export function toWire(value: Value, type: Type): WireValue {
  return { msgpack: encodeMsgpack(value, type) };
}

export function blockToWire(value: Value, block: BlockSchema): WireValue {
  return toWire(value, impliedType(block));
}

export function fromWire(wire: WireValue | undefined, type: Type): Value {
  if (wire?.msgpack?.length) return decodeMsgpack(wire.msgpack, type);
  if (wire?.json?.length) return valueFromJson(parseJson(new TextDecoder().decode(wire.json)), type);
  return nullValue(type);
}

export function identityToWire(
  identity: Value | undefined,
  schema: ResourceSchema,
): WireIdentity | undefined {
  if (!identity || identity.kind === "null" || !schema.identity) return undefined;
  return { data: blockToWire(identity, schema.identity.block) };
}

export function identityFromWire(wire: WireIdentity | undefined, schema: ResourceSchema): Value | undefined {
  const identity = schema.identity && fromWire(wire?.data, impliedType(schema.identity.block));
  return identity?.kind === "null" ? undefined : identity;
}

/**
 * Returns undefined if the stored identity does not fit `block`. The next read of the object then gives a new
 * one.
 */
export function identityFromState(json: string, block: BlockSchema): Value | undefined {
  try {
    return valueFromJson(parseJson(json), impliedType(block));
  } catch (thrown) {
    if (thrown instanceof ConversionError) return undefined;
    throw thrown;
  }
}

export function objectToWire(object: RemoteObject, schema: ResourceSchema): WireObject {
  return {
    value: blockToWire(object.value, schema.block),
    private: object.private,
    identity: identityToWire(object.identity, schema),
  };
}

export function objectFromWire(wire: WireObject, schema: ResourceSchema): RemoteObject {
  return {
    value: fromWire(wire.value, impliedType(schema.block)),
    private: privateFromWire(wire.private),
    identity: identityFromWire(wire.identity, schema),
  };
}

export function leaseFromWire(
  wire: { private?: Uint8Array; renewAt?: MessageFields<typeof TIMESTAMP> },
): EphemeralLease {
  const { renewAt } = wire;
  return {
    private: privateFromWire(wire.private),
    renewAtMs: renewAt && (renewAt.seconds ?? 0) * 1000 + Math.floor((renewAt.nanos ?? 0) / 1e6),
  };
}

/** Copies the bytes, because a view would keep the whole response buffer in memory for as long as the state. */
function privateFromWire(bytes: Uint8Array | undefined): Uint8Array | undefined {
  return bytes?.length ? new Uint8Array(bytes) : undefined;
}

export function rawJson(json: string): MessageFields<typeof RAW_STATE> {
  return { json: new TextEncoder().encode(json) };
}

export function rawState({ attributesJson, attributesFlat }: RawObject): MessageFields<typeof RAW_STATE> {
  if (!attributesFlat) return rawJson(attributesJson);
  return { flatmap: Object.entries(attributesFlat).map(([key, value]) => ({ key, value })) };
}

/** `json` without the attributes that `type` lacks. It is the same object if there are none. */
function withoutUndeclared(json: Json, type: Type): Json {
  const isObject = isJsonObject(json) && (type.kind === "object" || type.kind === "map");
  if (!isObject && !(Array.isArray(json) && (type.kind === "list" || type.kind === "set"))) return json;
  let changed = false;
  const kept: [string, Json][] = [];
  for (const [key, member] of Object.entries(json)) {
    const declared = type.kind === "object" ? type.attributes.get(key) : memberTypes(type)[0];
    if (declared) kept.push([key, withoutUndeclared(member, declared)]);
    changed ||= !declared || kept.at(-1)![1] !== member;
  }
  if (!changed) return json;
  return isObject ? Object.fromEntries(kept) : kept.map(([, member]) => member);
}

/**
 * A stored object for a provider's upgrade. A provider may drop an attribute without raising its schema's version,
 * and counts on not being sent that attribute.
 */
export function stateToUpgrade(
  stored: RawObject,
  { version, block }: ResourceSchema,
): MessageFields<typeof RAW_STATE> {
  if (stored.schemaVersion !== version || stored.attributesFlat) return rawState(stored);
  // `JSON.parse` is much faster, but rounds numbers, so it only serves to look.
  const rough: Json = JSON.parse(stored.attributesJson);
  if (withoutUndeclared(rough, impliedType(block)) === rough) return rawState(stored);
  return rawJson(stringifyJson(withoutUndeclared(parseJson(stored.attributesJson), impliedType(block))));
}

export function pathFromWire({ steps = [] }: MessageFields<typeof PATH>): Path {
  return steps.map(({ name, key, index = 0 }): PathStep => {
    if (name !== undefined) return { kind: "attribute", name };
    return { kind: "index", key: key === undefined ? numberValue(index) : stringValue(key) };
  });
}

export function diagnosticsFromWire({ diagnostics = [], deferred }: WireReply): Diagnostic[] {
  const result = diagnostics.map(({ severity, summary = "", detail, path }): Diagnostic => ({
    severity: severity === WARNING ? "warning" : "error",
    summary: concealed(summary),
    detail: detail && concealed(detail),
    attributePath: path?.steps?.map(({ name, key, index = 0 }) => name ?? key ?? index),
  }));
  if (deferred) {
    result.push(error(
      "Deferred changes are not supported",
      "The provider put this object off until a later run. Apply what its configuration depends on " +
        "first, with -target.",
    ));
  }
  return result;
}
