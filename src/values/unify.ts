/** Decides which types convert to which, and finds a common type for several. */
import {
  type CollectionType,
  describeType,
  DYNAMIC,
  formatType,
  isCollectionType,
  isPrimitiveType,
  memberTypes,
  type ObjectType,
  objectType,
  tupleType,
  type Type,
  typesEqual,
} from "./type.ts";

/** Whether some values of type `from` convert to `to`. */
export function isConvertible(from: Type, to: Type): boolean {
  if (from === to || to.kind === "dynamic" || from.kind === "dynamic") return true;
  switch (to.kind) {
    case "list":
    case "set":
      if (from.kind === "list" || from.kind === "set") return isConvertible(from.element, to.element);
      return from.kind === "tuple" && elementTypeFor(from.elements, to.element) !== undefined;
    case "map":
      if (from.kind === "map") return isConvertible(from.element, to.element);
      return from.kind === "object" && mapElementTypeFor(memberTypes(from), to.element) !== undefined;
    case "tuple":
      return from.kind === "tuple" && from.elements.length === to.elements.length &&
        from.elements.every((element, i) => isConvertible(element, to.elements[i]!));
    case "object":
      return (from.kind === "object" || from.kind === "map") &&
        to.attributes.entries().every(([name, wanted]) => {
          const optional = to.optional?.has(name) ?? false;
          if (from.kind !== "object") return optional || isConvertible(from.element, wanted);
          const given = from.attributes.get(name);
          return given === undefined ? optional : isConvertible(given, wanted);
        });
    default:
      return isPrimitiveType(from) &&
        (from.kind === to.kind || from.kind === "string" || to.kind === "string");
  }
}

/** The type that an object's attributes take in a map of `wanted`, if they all can. */
export function mapElementTypeFor(members: readonly Type[], wanted: Type): Type | undefined {
  if (wanted.kind === "dynamic" && members.length > 0) return unify(members);
  return members.every((member) => isConvertible(member, wanted)) ? wanted : undefined;
}

/** Like `mapElementTypeFor`, for a tuple's elements. The result may be `any` only if none of them has a type. */
export function elementTypeFor(members: readonly Type[], wanted: Type): Type | undefined {
  const element = mapElementTypeFor(members, wanted);
  return element?.kind === "dynamic" && members.some(({ kind }) => kind !== "dynamic") ? undefined : element;
}

/** Why no value of type `from` converts to `to`, as far as the outermost types tell. */
export function describeMismatch(from: Type, to: Type): string {
  return `${describeType(to)} is required, but the value is of type ${describeType(from)}`;
}

/** The most general type that all of `types` convert to, if there is one. */
export function unify(given: readonly Type[]): Type | undefined {
  const types = distinctTypes(given);
  if (types.length < 2) return types[0];
  const kinds = new Set(types.map(({ kind }) => kind));
  const anyDynamic = kinds.delete("dynamic");
  const first = types.find(({ kind }) => kind !== "dynamic")!;
  if (kinds.size === 1 && !isPrimitiveType(first)) return anyDynamic ? DYNAMIC : unifyAlike(first, types);
  if (kinds.size === 2 && !anyDynamic) {
    const merged = kinds.has("list") && kinds.has("tuple")
      ? unifyWithCollections("list", types)
      : kinds.has("map") && kinds.has("object")
      ? unifyWithCollections("map", types)
      : undefined;
    if (merged !== undefined) return merged;
  }
  if (kinds.has("object") && kinds.has("tuple")) return undefined;
  return byPreference(types).find((candidate) => allConvert(types, candidate));
}

function distinctTypes(types: readonly Type[]): readonly Type[] {
  if (types.every((type) => typesEqual(type, types[0]!))) return types.slice(0, 1);
  return [...new Map(Array.from(new Set(types), (type) => [formatType(type), type])).values()];
}

function allConvert(types: readonly Type[], to: Type): boolean {
  return types.every((type) => isConvertible(type, to));
}

function haveSameMembers(a: Type, b: Type): boolean {
  if (a.kind === "tuple" && b.kind === "tuple") return a.elements.length === b.elements.length;
  return a.kind === "object" && b.kind === "object" && a.attributes.size === b.attributes.size &&
    a.attributes.keys().every((name) => b.attributes.has(name));
}

/** For types of one kind. Tuples and objects of different shapes become lists and maps. */
function unifyAlike(first: Type, types: readonly Type[]): Type | undefined {
  if (isCollectionType(first)) return unifyAsCollection(first.kind, types);
  if (!types.every((type) => haveSameMembers(first, type))) {
    return unifyAsCollection(first.kind === "tuple" ? "list" : "map", types);
  }
  const rows = types.map(memberTypes);
  const members: Type[] = [];
  for (let i = 0; i < rows[0]!.length; i++) {
    const member = unify(rows.map((row) => row[i]!));
    if (member === undefined) return undefined;
    members.push(member);
  }
  return first.kind === "object" ? withAttributeTypes(first, members) : tupleType(members);
}

function withAttributeTypes(type: ObjectType, members: readonly Type[]): Type {
  return objectType(type.attributes.keys().map((name, i) => [name, members[i]!] as const));
}

function unifyAsCollection(kind: CollectionType["kind"], types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(memberTypes));
  return element && allConvert(types, { kind, element }) ? { kind, element } : undefined;
}

/** For lists with tuples, and maps with objects. */
function unifyWithCollections(kind: "list" | "map", types: readonly Type[]): Type | undefined {
  const merged = unifyAsCollection(kind, types.filter((type) => type.kind !== kind));
  return merged && unify(types.map((type) => type.kind === kind ? type : merged));
}

/** Kinds that can stand for one another, the more general first. */
const GENERALITY: readonly (readonly Type["kind"][])[] = [
  ["string", "number"],
  ["string", "bool"],
  ["list", "set", "tuple"],
  ["map", "object"],
];

/** Negative if `a` is the more general, positive if `b` is, and zero if neither is. */
function compareGenerality(a: Type, b: Type): number {
  if (a.kind !== b.kind) {
    if (a.kind === "dynamic" || b.kind === "dynamic") return a.kind === "dynamic" ? 1 : -1;
    const order = GENERALITY.find((kinds) => kinds.includes(a.kind) && kinds.includes(b.kind));
    return order === undefined ? 0 : Math.sign(order.indexOf(a.kind) - order.indexOf(b.kind));
  }
  if (!isCollectionType(a) && !haveSameMembers(a, b)) return 0;
  const others = memberTypes(b);
  const verdicts = memberTypes(a).map((member, i) => compareGenerality(member, others[i]!));
  return Number(verdicts.includes(1)) - Number(verdicts.includes(-1));
}

/** Each type comes after all that are more general than it. */
function byPreference(types: readonly Type[]): Type[] {
  const waiting = new Map(
    types.map((type) => [type, types.filter((other) => compareGenerality(other, type) < 0).length]),
  );
  const order = types.filter((type) => waiting.get(type) === 0);
  for (const general of order) {
    for (const [type, count] of waiting) {
      if (compareGenerality(general, type) >= 0) continue;
      waiting.set(type, count - 1);
      if (count === 1) order.push(type);
    }
  }
  return order;
}
