/** The objects and outputs of a state in one form, and which of their parts may be shown. */
import { compareInstances, formatProviderConfig } from "../../addresses/mod.ts";
import { objectsEqual, type State, type StoredObject, storedObjects } from "../../state/mod.ts";
import {
  isJsonObject,
  type Json,
  parseJson,
  type Path,
  stringifyJson,
  valueToJson,
} from "../../values/mod.ts";
import { objectName } from "../../wording/mod.ts";
import { canBeSecret, type Leaf, leavesOf, stringsIn } from "./leaves.ts";
import { isSecretAttribute, isSecretName, isSecretText } from "./secret_signs.ts";

export type StateItem =
  | {
    readonly kind: "object";
    readonly type: string;
    readonly provider: string;
    readonly object: StoredObject;
  }
  | { readonly kind: "output"; readonly json: Json; readonly sensitive: boolean };

/** By name: objects in order of address, then outputs. */
export type StateItems = ReadonlyMap<string, StateItem>;

export function itemsOf(state: State | undefined): StateItems {
  const items = new Map<string, StateItem>();
  if (!state) return items;
  for (const stored of [...storedObjects(state)].sort((a, b) => compareInstances(a.address, b.address))) {
    const { address: { type }, object, provider } = stored;
    items.set(objectName(stored), { kind: "object", type, provider: formatProviderConfig(provider), object });
  }
  for (const [name, { value, sensitive }] of state.outputs) {
    items.set(`output.${name}`, {
      kind: "output",
      json: valueToJson(value),
      sensitive: sensitive || isSecretName(name),
    });
  }
  return items;
}

export function sameItem(a: StateItem, b: StateItem): boolean {
  if (a.kind === "object") {
    return b.kind === "object" && a.provider === b.provider && objectsEqual(a.object, b.object);
  }
  return b.kind === "output" && a.sensitive === b.sensitive &&
    stringifyJson(a.json) === stringifyJson(b.json);
}

/** Provider private data and identities are left out here, so no view can show them. */
export function attributesOf(item: StateItem | undefined): Map<string, Json> {
  if (!item) return new Map();
  if (item.kind === "output") return new Map([["value", item.json]]);
  const { attributesFlat, attributesJson } = item.object;
  if (attributesFlat) {
    const groups = Map.groupBy(Object.entries(attributesFlat), ([key]) => key.split(".")[0]!);
    return new Map(
      [...groups].map(([name, pairs]) => [name, attributesFlat[name] ?? Object.fromEntries(pairs)]),
    );
  }
  const json = parseJson(attributesJson);
  return new Map(isJsonObject(json) ? Object.entries(json) : []);
}

function marksOf(item: StateItem | undefined, attribute: string): Path[] {
  if (!item) return [];
  if (item.kind === "output") return item.sensitive ? [[]] : [];
  // terraform_data copies its input to its output, and leaves the marks behind.
  const names = item.type === "terraform_data" && attribute === "output" ? ["input", "output"] : [attribute];
  return item.object.sensitivePaths
    .filter(([step]) => step?.kind !== "attribute" || names.includes(step.name))
    .map((path) => path[0]?.kind === "attribute" ? path.slice(1) : []);
}

/**
 * `otherVersions` holds the same item in other versions of the state. What one of them marks is sensitive in
 * all.
 */
function itemLeaves(
  item: StateItem,
  otherVersions: readonly (StateItem | undefined)[],
  revealsSecret: (text: string) => boolean,
): Leaf[] {
  return [...attributesOf(item)].flatMap(([name, json]) => {
    const suspect = item.kind === "object" && canBeSecret(json) &&
      (isSecretName(name) || isSecretAttribute(item.type, name));
    return leavesOf(
      name,
      json,
      suspect ? [[]] : otherVersions.flatMap((other) => marksOf(other, name)),
      revealsSecret,
    );
  });
}

/** Shorter secrets occur inside other text by chance, so only their exact copies are hidden. */
const MIN_EMBEDDED_LENGTH = 6;

/**
 * Returns a function that lists an item's leaves. It marks all that is sensitive in any of these versions,
 * and every copy of such a value.
 */
export function inspector(
  versions: readonly StateItems[],
): (name: string, item: StateItem | undefined) => Leaf[] {
  const secrets = new Set(
    versions.flatMap((items) => [...items.values()])
      .flatMap((item) => itemLeaves(item, [item], isSecretText))
      .flatMap(({ json, sensitive }) => sensitive ? stringsIn(json) : []),
  );
  secrets.delete("");
  const long = [...secrets].filter(({ length }) => length >= MIN_EMBEDDED_LENGTH);
  const revealsSecret = (text: string): boolean =>
    secrets.has(text) || isSecretText(text) || long.some((secret) => text.includes(secret));
  return (name, item) =>
    item ? itemLeaves(item, versions.map((items) => items.get(name)), revealsSecret) : [];
}
