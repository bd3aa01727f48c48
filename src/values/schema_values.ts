/** The types and values that follow from a block's schema, and short ways to write one. */
import { listValue, mapValue, nullValue, objectValue, setValue, tupleValue } from "./construct.ts";
import { mapMembers, stepTo } from "./path.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema, Nesting } from "./schema.ts";
import { DYNAMIC, hasDynamic, objectType, type Type } from "./type.ts";
import { isMapping, isSequence, type Path, type Value } from "./value.ts";

const typeCache = new WeakMap<BlockSchema, Type>();

/** The type of the object that a block decodes to. */
export function impliedType(block: BlockSchema): Type {
  let type = typeCache.get(block);
  if (type === undefined) {
    type = objectType([
      ...Array.from(block.attributes, ([name, attribute]) => [name, attribute.type] as const),
      ...Array.from(block.blocks, ([name, nested]) => [name, nestedType(nested)] as const),
    ]);
    typeCache.set(block, type);
  }
  return type;
}

/** Whether a nested block or attribute is one object, and not a collection of them. */
export function isSingle(nesting: Nesting): nesting is "single" | "group" {
  return nesting === "single" || nesting === "group";
}

function nestedType({ nesting, block }: NestedBlockSchema): Type {
  const element = impliedType(block);
  if (isSingle(nesting)) return element;
  // Blocks with an attribute of any type may differ in type, so they make a tuple or an object.
  return nesting !== "set" && hasDynamic(element) ? DYNAMIC : { kind: nesting, element };
}

/** What a body with nothing in it decodes to. */
export function emptyObject(block: BlockSchema): Value {
  return objectValue([
    ...Array.from(block.attributes, ([name, attribute]) => [name, nullValue(attribute.type)] as const),
    ...Array.from(block.blocks, ([name, nested]) => [name, absentBlocks(nested)] as const),
  ]);
}

function absentBlocks({ nesting, block }: NestedBlockSchema): Value {
  const element = impliedType(block);
  switch (nesting) {
    case "single":
      return nullValue(element);
    case "group":
      return emptyObject(block);
    case "set":
      return setValue(element, []);
    case "list":
      return hasDynamic(element) ? tupleValue([]) : listValue(element, []);
    case "map":
      return hasDynamic(element) ? objectValue([]) : mapValue(element, []);
  }
}

type SchemaFlag = "sensitive" | "writeOnly";

/** A member of a block that has a flag, or that contains an attribute with the flag, or both. */
interface FlaggedMember {
  readonly isFlagged: boolean;
  /** The member's schema, if it contains such an attribute. */
  readonly nested?: NestedBlockSchema;
}

type FlaggedMembers = ReadonlyMap<string, FlaggedMember>;

const flaggedCache: Record<SchemaFlag, WeakMap<BlockSchema, FlaggedMembers>> = {
  sensitive: new WeakMap(),
  writeOnly: new WeakMap(),
};

function flaggedMembers(block: BlockSchema, flag: SchemaFlag): FlaggedMembers {
  const cached = flaggedCache[flag].get(block);
  if (cached !== undefined) return cached;
  const members = new Map<string, FlaggedMember>();
  const consider = (
    name: string,
    nested: NestedBlockSchema | undefined,
    isFlagged: boolean = false,
  ): void => {
    if (nested && flaggedMembers(nested.block, flag).size > 0) members.set(name, { isFlagged, nested });
    else if (isFlagged) members.set(name, { isFlagged });
  };
  for (const [name, attribute] of block.attributes) consider(name, attribute.nested, attribute[flag]);
  for (const [name, nested] of block.blocks) consider(name, nested);
  flaggedCache[flag].set(block, members);
  return members;
}

/**
 * As in Terraform and OpenTofu, the search goes on inside a flagged attribute only if a block has that attribute
 * directly. With other paths in a state than theirs, each tool would plan an update after the other.
 */
function flaggedPaths(
  block: BlockSchema,
  value: Value,
  flag: SchemaFlag,
  base: Path,
  inAttribute: boolean = false,
): Path[] {
  if (!isMapping(value)) return [];
  return [...flaggedMembers(block, flag)].flatMap(([name, { isFlagged, nested }]): Path[] => {
    const part = value.entries.get(name);
    const path: Path = [...base, { kind: "attribute", name }];
    if (part === undefined) return [];
    if (nested === undefined || (isFlagged && inAttribute)) return [path];
    const search = (object: Value, at: Path): Path[] =>
      flaggedPaths(nested.block, object, flag, at, block.attributes.has(name));
    const own = isFlagged ? [path] : [];
    if (isSingle(nested.nesting)) return [...own, ...search(part, path)];
    const elements = isMapping(part) ? [...part.entries] : isSequence(part) ? [...part.items.entries()] : [];
    const inside = elements.flatMap(([key, item]) => search(item, [...path, stepTo(part, key, item)]));
    // A path into a set would contain the whole element, including its secret, so the set itself is listed.
    return flag === "sensitive" && part.kind === "set" && inside.length > 0 ? [path] : [...own, ...inside];
  });
}

/** The attributes of `value` that the schema calls sensitive, null ones too. For one inside a set, the set. */
export function schemaSensitivePaths(block: BlockSchema, value: Value): Path[] {
  return flaggedPaths(block, value, "sensitive", []);
}

/** The attributes of `value` that the schema calls write-only, null ones too. */
export function writeOnlyPaths(block: BlockSchema, value: Value): Path[] {
  return flaggedPaths(block, value, "writeOnly", []);
}

/** `value` with an unmarked null for each write-only attribute. */
export function withoutWriteOnly(block: BlockSchema, value: Value): Value {
  const members = flaggedMembers(block, "writeOnly");
  if (members.size === 0) return value;
  return mapMembers(value, (part, key) => {
    const name = String(key);
    const member = members.get(name);
    if (member === undefined) return part;
    const { isFlagged, nested } = member;
    if (isFlagged || nested === undefined) return nullValue(block.attributes.get(name)!.type);
    if (isSingle(nested.nesting)) return withoutWriteOnly(nested.block, part);
    return mapMembers(part, (item) => withoutWriteOnly(nested.block, item));
  });
}

/** Some of a block's attributes, by name. */
export type AttributeGroup = readonly (readonly [string, AttributeSchema])[];

/** `names` are separated by white space. */
export function optionalAttributes(type: Type, names: string): AttributeGroup {
  return names.split(/\s+/).map((name) => [name, { type, optional: true }]);
}

export function blockOf(...groups: AttributeGroup[]): BlockSchema {
  return { attributes: new Map(groups.flat()), blocks: new Map() };
}

/** An optional attribute that holds one object. */
export function nestedAttribute(name: string, ...groups: AttributeGroup[]): AttributeGroup {
  const block = blockOf(...groups);
  return [[name, { type: impliedType(block), nested: { nesting: "single", block }, optional: true }]];
}
