/** Handles answers of a provider that no state can hold, such as an infinite number. */
import { type Diagnostic, error } from "../../diagnostics/mod.ts";
import {
  type BlockSchema,
  impliedType,
  isWhollyKnown,
  mapMembers,
  MAX_STORED_BYTES,
  nullValue,
  storageProblem,
  type Value,
} from "../../values/mod.ts";
import type { RemoteObject, ResourceSchema } from "../provider.ts";

/** Twice the limit for arguments, because an object may repeat its arguments in computed attributes. */
const MAX_OBJECT_BYTES = 2 * MAX_STORED_BYTES;

/**
 * Replaces each attribute that cannot be stored with null, and adds an error for it to `diagnostics`. The rest is
 * kept, so that an object that has just been created still gets into the state, as tainted.
 */
export function storableValue(value: Value, block: BlockSchema, diagnostics: Diagnostic[]): Value {
  const type = impliedType(block);
  if (type.kind !== "object" || storageProblem(value, type, MAX_OBJECT_BYTES) === undefined) return value;
  return mapMembers(value, (attribute, name) => {
    const declared = type.attributes.get(String(name))!;
    const problem = storageProblem(attribute, declared);
    if (problem === undefined) return attribute;
    const detail = `What the provider gives for "${name}" cannot go into the state: ${problem}.`;
    diagnostics.push({ ...error("Value cannot be stored", detail), attributePath: [name] });
    return nullValue(declared);
  });
}

export function storableObject(
  object: RemoteObject,
  schema: ResourceSchema,
  diagnostics: Diagnostic[],
): RemoteObject {
  const { value, identity } = object;
  return {
    ...object,
    value: storableValue(value, schema.block, diagnostics),
    // The next read gives an identity, so one that is still unknown must not keep the object out of the state.
    identity: identity && schema.identity && isWhollyKnown(identity)
      ? storableValue(identity, schema.identity.block, diagnostics)
      : undefined,
  };
}
