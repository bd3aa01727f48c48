import { objectId, type StoredObject } from "../../state/mod.ts";

/** The attributes that hold text. One that a provider has not filled in yet is null or empty. */
function textsOf(json: string | undefined): Map<string, unknown> {
  return new Map(
    Object.entries(JSON.parse(json ?? "null") ?? {}).filter(([, value]) =>
      value && typeof value === "string"
    ),
  );
}

/** Whether `a` and `b` agree in each of `names` that both have. Undefined if they share none. */
function agreeIn(
  a: Map<string, unknown>,
  b: Map<string, unknown>,
  names: Iterable<string>,
): boolean | undefined {
  const shared = [...names].filter((name) => a.has(name) && b.has(name));
  return shared.length === 0 ? undefined : shared.every((name) => a.get(name) === b.get(name));
}

/**
 * Whether two objects of one type stand for the same thing in the cloud. An id alone does not say so, since it may
 * be a name that is unique only within a region or a parent. The first of these that both objects have decides:
 * the identity, a globally unique name, the arguments that `config` sets, and then the id.
 */
export function isSameObject(a: StoredObject, b: StoredObject, config?: StoredObject): boolean {
  if (objectId(a) !== objectId(b)) return false;
  const [ours, theirs] = [textsOf(a.attributesJson), textsOf(b.attributesJson)];
  const identity = textsOf(a.identity?.json);
  return agreeIn(identity, textsOf(b.identity?.json), identity.keys()) ??
    agreeIn(ours, theirs, ["arn", "self_link"]) ??
    agreeIn(ours, theirs, textsOf(config?.attributesJson).keys()) ??
    objectId(a) !== undefined;
}
