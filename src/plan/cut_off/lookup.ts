/**
 * Looks for the object of a create in doubt by what the plan knew of it: its type's identity, or its name. That an
 * object of this name exists does not prove that the create made it, so the caller decides what to do with it.
 */
import type { RemoteObject } from "../../providers/mod.ts";
import type { ResourceHandle, Walk } from "../../runtime/mod.ts";
import { isMapping, objectValue, stringValue, type Value } from "../../values/mod.ts";
import type { ImportKey } from "../../wording/mod.ts";
import { importObject } from "../imports.ts";

export interface LookedUp {
  readonly key: ImportKey;
  readonly object: RemoteObject;
}

type Identifiers = Readonly<Record<string, string>>;

/** The attributes that an import id may be, the likeliest first. */
const ID_ATTRIBUTES = [/^id$/, /^(name|bucket|identifier)$/, /^\w+_(name|identifier)$/];
const MAX_TRIES = 4;

function keysToTry({ schema }: ResourceHandle, identifiers: Identifiers): ImportKey[] {
  const attributes = [...schema.identity?.block.attributes ?? []];
  const known = attributes.filter(([name]) => identifiers[name] !== undefined);
  const isComplete = known.some(([, { required }]) => required) &&
    attributes.every(([name, { required }]) => !required || identifiers[name] !== undefined);
  const identity = Object.fromEntries(known.map(([name]) => [name, identifiers[name]!]));
  const ids = ID_ATTRIBUTES.flatMap((pattern) =>
    Object.keys(identifiers).filter((name) => pattern.test(name))
  );
  // Ids come first, since they work in every release of Terraform and OpenTofu that has import blocks.
  return [
    ...[...new Set(ids.map((name) => identifiers[name]!))].slice(0, MAX_TRIES).map((id) => ({ id })),
    ...isComplete ? [{ identity }] : [],
  ];
}

/**
 * Whether an imported object has the name that it was looked up by, and contradicts none of the other
 * identifiers. This is checked because some providers import any id without looking for the object.
 */
function isMatch(value: Value, identifiers: Identifiers, key: ImportKey): boolean {
  const compared = Object.entries(identifiers).flatMap(([name, expected]) => {
    const actual = isMapping(value) && !name.endsWith("_prefix") ? value.entries.get(name) : undefined;
    return actual?.kind === "string" && actual.value ? [{ expected, actual: actual.value }] : [];
  });
  const asked = "id" in key ? [key.id] : Object.values(key.identity);
  return compared.every(({ expected, actual }) => expected === actual) &&
    compared.some(({ actual }) => asked.includes(actual));
}

/** Tries each likely import key. Undefined if nothing is found, which does not prove that nothing exists. */
export async function lookUp(
  walk: Walk,
  handle: ResourceHandle,
  identifiers: Identifiers,
): Promise<LookedUp | undefined> {
  for (const key of keysToTry(handle, identifiers)) {
    if (walk.engine.abort.graceful.aborted) break;
    const by = "id" in key ? key : {
      identity: objectValue(Object.entries(key.identity).map(([name, text]) => [name, stringValue(text)])),
    };
    // Most tries are guesses, whose errors would only mislead.
    const found = await importObject(walk, { ...handle, inRetry: true }, { address: handle.address, by })
      .catch(() => undefined);
    if (found && isMatch(found.object.value, identifiers, key)) return { key, object: found.object };
  }
  return undefined;
}
