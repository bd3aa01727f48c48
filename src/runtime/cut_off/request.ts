/**
 * Encodes a create's request for its intent, so that a person can find the object and a later run can send
 * the same request again.
 */
import { providerIdentity } from "../../addresses/mod.ts";
import type { ApplyRequest } from "../../providers/mod.ts";
import type { CreateRequest } from "../../state/mod.ts";
import {
  decodeMsgpack,
  encodeMsgpack,
  identical,
  impliedType,
  isMapping,
  isWhollyKnown,
  nullValue,
  pathsWithMark,
  SENSITIVE,
  unmarkDeep,
  type Value,
} from "../../values/mod.ts";
import type { ProviderPlan } from "../diff.ts";
import {
  decodeObject,
  encodeObject,
  type ObjectMetadata,
  privateOf,
  visibleValue,
} from "../stored_object.ts";
import type { ResourceHandle } from "../walk/instance.ts";
import type { Walk } from "../walk/walk.ts";

/** The attributes that usually name an object. Those of its type's identity count too. */
const NAMING = /^(id|name|bucket|identifier|title|filename|region|\w+_(name|identifier|prefix))$/;
const MAX_IDENTIFIERS = 20;
const MAX_IDENTIFIER_LENGTH = 256;

/** The planned attributes by which a person finds the object. A sensitive value is never among them. */
export function identifiersOf(
  { schema }: ResourceHandle,
  planned: Value,
): Record<string, string> | undefined {
  const entriesOf = (value: Value | undefined): [string, Value][] =>
    value && isMapping(value) && value.marks === 0 ? [...value.entries] : [];
  const attributes = entriesOf(planned);
  const named = attributes.filter(([name]) =>
    NAMING.test(name) || schema.identity?.block.attributes.has(name)
  );
  const tags = attributes.filter(([name]) => name === "tags" || name === "labels")
    .flatMap(([name, map]) =>
      entriesOf(map).map(([key, value]): [string, Value] => [`${name}.${key}`, value])
    );
  const found = [...named, ...tags].flatMap(([name, value]) =>
    value.kind === "string" && value.marks === 0 && value.value && value.value.length <= MAX_IDENTIFIER_LENGTH
      ? [[name, value.value]]
      : []
  );
  return found.length > 0 ? Object.fromEntries(found.slice(0, MAX_IDENTIFIERS)) : undefined;
}

export function providerVersionOf({ engine }: Walk, { connection }: ResourceHandle): string {
  return engine.providerVersions.get(providerIdentity(connection.address.provider)) ?? "";
}

export function encodeRequest(
  walk: Walk,
  handle: ResourceHandle,
  { config, planned }: Pick<ProviderPlan, "config" | "planned">,
  metadata: ObjectMetadata,
): CreateRequest {
  const { block, schema } = handle;
  const value = visibleValue(block, unmarkDeep(config), pathsWithMark(planned.value, SENSITIVE));
  const stored = encodeObject(schema, { value, private: planned.private }, metadata);
  return {
    providerVersion: providerVersionOf(walk, handle),
    config: { ...stored, sensitivePaths: pathsWithMark(planned.value, SENSITIVE) },
    planned: encodeMsgpack(unmarkDeep(planned.value), impliedType(block)).toBase64(),
  };
}

/**
 * Rebuilds the request of an earlier create. The provider must have the version that the request names.
 * Write-only arguments come back as null.
 */
export function decodeRequest(handle: ResourceHandle, { config, planned }: CreateRequest): ApplyRequest {
  const { address, block, schema, meta } = handle;
  const type = impliedType(block);
  const value = visibleValue(
    block,
    decodeMsgpack(Uint8Array.fromBase64(planned), type),
    config.sensitivePaths,
  );
  return {
    type: address.type,
    prior: nullValue(type),
    planned: { value, private: privateOf(config) },
    config: decodeObject(schema, config),
    meta,
  };
}

/** Whether the provider's new plan asks for exactly the object that the earlier `request` did. */
export function isSameRequest(
  handle: ResourceHandle,
  request: CreateRequest,
  { config, planned }: ProviderPlan,
): boolean {
  const earlier = decodeRequest(handle, request);
  const comparable = (value: Value): Value => visibleValue(handle.block, unmarkDeep(value), []);
  return isWhollyKnown(config) && identical(comparable(earlier.config), comparable(config)) &&
    identical(comparable(earlier.planned.value), comparable(planned.value));
}
