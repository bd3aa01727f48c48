/**
 * What the stand-in provider does with objects, modelled on providers that use HashiCorp's plugin framework.
 * Objects are plain decoded MessagePack, so that nothing here shares a mistake with holdfast's values. All choices
 * are seeded by their place, so every tool gets the same answer to the same question.
 */
import { ExtData } from "@msgpack/msgpack";
import { type Chooser, chooserFor } from "../support/seeds.ts";
import { isSingle, type Member, type Type } from "./schema.ts";

export const UNKNOWN = new ExtData(0, new Uint8Array(1));
const isUnknown = (value) => value instanceof ExtData;
const isOpaque = (value) => value === null || value === undefined || isUnknown(value);
const mapEntries = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, item]) => [key, change(item, key)]));

/** The type of the objects in a nested attribute or block, or of an attribute. */
function typeOf(member: Member): Type {
  if (member.type) return member.type;
  const object: Type = [
    "object",
    Object.fromEntries(member.members!.map((each) => [each.name, typeOf(each)])),
  ];
  return isSingle(member) ? object : [member.nesting!, object];
}

export const objectType = (members: readonly Member[]) => typeOf({ name: "", nesting: "single", members });

/** A text that is equal for equal values, whatever the order of their sets. */
export function canonical(type: Type, value): string {
  if (isOpaque(value)) return isUnknown(value) ? "?" : "null";
  if (type === "dynamic") {
    const own = JSON.parse(new TextDecoder().decode(value[0]));
    return `${JSON.stringify(own)}:${canonical(own, value[1])}`;
  }
  if (typeof type === "string") return JSON.stringify(value);
  const [kind, inner] = type;
  const typeAt = (key) => kind === "object" || kind === "tuple" ? inner[key] : inner;
  if (!Array.isArray(value)) {
    return `{${Object.keys(value).sort().map((key) => `${key}=${canonical(typeAt(key), value[key])}`)}}`;
  }
  const items = value.map((item, index) => canonical(typeAt(index), item));
  return `[${kind === "set" ? items.sort() : items}]`;
}

const isSame = (type: Type, a, b) => canonical(type, a) === canonical(type, b);

function invent(dice: Chooser, type: Type) {
  const primitives = { string: ["p", "q", "r", "s"], number: [1, 2, 3], bool: [true, false] };
  if (type === "dynamic") return [new TextEncoder().encode('"string"'), invent(dice, "string")];
  if (typeof type === "string") return dice.pick(primitives[type]);
  const [kind, inner] = type;
  if (kind === "object") return mapEntries(inner, (each) => invent(dice, each));
  const keys = ["x", "y"].filter(() => dice.chance(0.7));
  if (kind === "map") return Object.fromEntries(keys.map((key) => [key, invent(dice, inner)]));
  return keys.slice(0, kind === "set" ? 1 : 2).map(() => invent(dice, inner));
}

/** Changes each object of a nested attribute or block. Those of a set have no key. */
function mapObjects(member: Member, value, change) {
  const visit = (item, key?) => isOpaque(item) ? item : change(item, key);
  if (isOpaque(value) || isSingle(member)) return visit(value);
  if (member.nesting === "map") return mapEntries(value, visit);
  return value.map((item, index) => visit(item, member.nesting === "set" ? undefined : index));
}

function mapMembers(members: readonly Member[], change) {
  return Object.fromEntries(members.map((member) => [member.name, change(member)]));
}

const partOf = (value, key) => isOpaque(value) ? null : key === undefined ? value : value[key] ?? null;

export function withoutWriteOnly(members: readonly Member[], object) {
  return mapMembers(members, (member) => {
    const value = member.writeOnly ? null : object[member.name];
    return member.members
      ? mapObjects(member, value, (item) => withoutWriteOnly(member.members, item))
      : value;
  });
}

/** `proposed`, with unknown values for what the provider is going to compute. */
export function withUnknowns(members: readonly Member[], prior, proposed, config) {
  return mapMembers(members, (member) => {
    const [before, value, given] = [prior, proposed, config].map((each) => partOf(each, member.name));
    if (member.computed && given === null) return member.stable && before !== null ? value : UNKNOWN;
    if (!member.members) return value;
    if (member.nesting !== "set") {
      return mapObjects(
        member,
        value,
        (item, key) => withUnknowns(member.members, partOf(before, key), item, partOf(given, key)),
      );
    }
    if (isSame(typeOf(member), before, value)) return value;
    return mapObjects(member, given, (item) => withUnknowns(member.members, null, item, item));
  });
}

export function planObject(members: readonly Member[], prior, proposed, config) {
  const wanted = withoutWriteOnly(members, proposed);
  return isSame(objectType(members), prior, wanted) ? prior : withUnknowns(members, prior, wanted, config);
}

/** The paths of the changed members that replace an object, as steps of the protocol. None leads into a set. */
export function replacePaths(members: readonly Member[], prior, planned, steps = []) {
  return members.flatMap((member) => {
    const [before, after] = [prior, planned].map((each) => partOf(each, member.name));
    const here = [...steps, { name: member.name }];
    if (member.replaces) return isSame(typeOf(member), before, after) ? [] : [{ steps: here }];
    const paths = [];
    if (!member.members || member.nesting === "set") return paths;
    mapObjects(member, after, (item, key) => {
      const step = key === undefined ? [] : [typeof key === "number" ? { index: key } : { key }];
      paths.push(...replacePaths(member.members, partOf(before, key), item, [...here, ...step]));
    });
    return paths;
  });
}

/** Gives each unknown member a value. The objects of a set stay distinct if their known parts are. */
export function completed(members: readonly Member[], object, seed: string) {
  return mapMembers(members, (member) => {
    const [value, here] = [object[member.name], `${seed}.${member.name}`];
    if (isUnknown(value)) return invent(chooserFor(here), typeOf(member));
    if (!member.members) return value;
    return mapObjects(member, value, (item, key) => completed(member.members, item, `${here}.${key}`));
  });
}

/** Changes a few members, as someone might in the cloud's console. */
export function drifted(members: readonly Member[], object, seed: string) {
  return mapMembers(members, (member) => {
    const [value, here] = [object[member.name], `${seed}.${member.name}`];
    const dice = chooserFor(here);
    if (member.name === "label" || member.name === "id") return value;
    if (dice.chance(0.15)) return member.optional && dice.chance(0.3) ? null : invent(dice, typeOf(member));
    if (!member.members) return value;
    return mapObjects(member, value, (item, key) => drifted(member.members, item, `${here}.${key}`));
  });
}
