/**
 * Values in the form in which a diff compares and draws them. Terraform and OpenTofu draw a value by the type
 * that the schema declares for it, so this form has the schema folded in.
 */
import {
  type AttributeSchema,
  type BlockSchema,
  compareUtf8,
  formatNum,
  hasDynamic,
  isCollectionType,
  isMapping,
  isPrimitiveType,
  isSequence,
  type Marks,
  MAX_VALUE_DEPTH,
  type Nesting,
  SENSITIVE,
  type Type,
  type Value,
} from "../../values/mod.ts";

/** Only a state of an earlier release or of Terraform goes deeper, and drawing that would overflow the stack. */
const MAX_SHOWN_DEPTH = MAX_VALUE_DEPTH + 32;

export type ShownValue =
  & {
    readonly marks: Marks;
    /** The schema gives the value no type, so it is drawn as JSON would hold it. */
    readonly untyped?: boolean;
    /** A list, set or map whose members are blocks, or objects of nested attributes. */
    readonly ofBodies?: true;
  }
  & (
    | { readonly kind: "null" | "write-only" }
    /** Where one object of nested attributes will be, `body` is that object with unknown attributes. */
    | { readonly kind: "unknown"; readonly body?: ShownValue }
    /** An attribute that holds an empty string, where that means the same as not being set. */
    | { readonly kind: "blank" }
    /** A number or a bool. */
    | { readonly kind: "literal"; readonly text: string }
    | { readonly kind: "string"; readonly text: string }
    | { readonly kind: "list" | "set"; readonly items: readonly ShownValue[] }
    /** A `body` is a block, or an object of nested attributes. */
    | { readonly kind: "map" | "object" | "body"; readonly entries: ReadonlyMap<string, ShownValue> }
  );

interface Conversion {
  readonly showSensitive?: boolean;
  /** The value is in a block that the legacy SDK cannot have declared, so an empty string differs from null. */
  readonly keepsEmptyStrings?: boolean;
}

/** Terraform forgets `keepsEmptyStrings` for the items of a list or set. */
function forItems(conversion: Conversion): Conversion {
  return conversion.keepsEmptyStrings ? { ...conversion, keepsEmptyStrings: false } : conversion;
}

/** Whether the legacy SDK could have declared the block. Nothing else tells which SDK a provider is built on. */
function fitsLegacySdk({ attributes, blocks }: BlockSchema): boolean {
  const fits = ({ type, nested }: AttributeSchema): boolean => {
    if (nested || hasDynamic(type)) return false;
    if (!isCollectionType(type)) return isPrimitiveType(type);
    return !isCollectionType(type.element) || isPrimitiveType(type.element.element);
  };
  return attributes.values().every(fits) &&
    blocks.values().every(({ nesting }) => nesting !== "map" && nesting !== "group");
}

const legacyBlocks: WeakMap<BlockSchema, boolean> = new WeakMap();

function isLegacy(block: BlockSchema): boolean {
  if (!legacyBlocks.has(block)) legacyBlocks.set(block, fitsLegacySdk(block));
  return legacyBlocks.get(block)!;
}

function marksOf(marks: Marks, { showSensitive }: Conversion): Marks {
  return showSensitive ? marks & ~SENSITIVE : marks;
}

function memberType(type: Type, key: string | number): Type {
  if (isCollectionType(type)) return type.element;
  if (type.kind === "tuple") return type.elements[Number(key)] ?? type;
  return type.kind === "object" ? type.attributes.get(String(key)) ?? type : type;
}

/** Returns undefined for an attribute that is not set. */
function asAttribute(value: Value, shown: ShownValue): ShownValue | undefined {
  if (value.kind === "null") return undefined;
  return shown.kind === "null" ? { kind: "blank", marks: shown.marks } : shown;
}

/**
 * Converts a value that the schema declares as `type`. A declared string that is empty may count as null, since
 * the legacy SDK cannot tell the two apart.
 */
export function shownValue(value: Value, type: Type, conversion: Conversion, depth: number = 0): ShownValue {
  const marks = marksOf(value.marks, conversion);
  const untyped = type.kind === "dynamic";
  if (depth > MAX_SHOWN_DEPTH) return { kind: "literal", marks, text: "(nested too deeply to show)" };
  if (isSequence(value)) {
    const items: ShownValue[] = [];
    for (const item of value.items) {
      items.push(shownValue(item, memberType(type, items.length), forItems(conversion), depth + 1));
    }
    return { kind: type.kind === "set" ? "set" : "list", marks, untyped, items };
  }
  if (isMapping(value)) {
    const entries = new Map<string, ShownValue>();
    for (const [key, item] of value.entries) {
      const shown = shownValue(item, memberType(type, key), conversion, depth + 1);
      const entry = type.kind === "object" ? asAttribute(item, shown) : shown;
      if (entry) entries.set(key, entry);
    }
    return { kind: type.kind === "map" ? "map" : "object", marks, untyped, entries };
  }
  switch (value.kind) {
    case "string":
      if (value.value === "" && !untyped && !conversion.keepsEmptyStrings) return { kind: "null", marks };
      return { kind: "string", marks, untyped, text: value.value };
    case "number":
      return { kind: "literal", marks, untyped, text: formatNum(value.value) };
    case "bool":
      return { kind: "literal", marks, untyped, text: String(value.value) };
    default:
      return { kind: value.kind, marks };
  }
}

function unknownOf(nested: AttributeSchema["nested"]): ShownValue {
  if (nested?.nesting !== "single") return { kind: "unknown", marks: 0 };
  const entries = [...nested.block.attributes].map(([name, each]) => [name, unknownOf(each.nested)] as const);
  return { kind: "unknown", marks: 0, body: { kind: "body", marks: 0, entries: new Map(entries) } };
}

/** Converts the blocks of one type, or the objects of an attribute with nested attributes. */
function shownBodies(
  value: Value,
  nesting: Nesting,
  convert: (item: Value, conversion: Conversion) => ShownValue,
  conversion: Conversion,
): ShownValue {
  const marks = marksOf(value.marks, conversion);
  if (isSequence(value)) {
    const items = value.items.map((item) => convert(item, forItems(conversion)));
    return { kind: nesting === "set" ? "set" : "list", marks, ofBodies: true, items };
  }
  if (nesting !== "map" || !isMapping(value)) return convert(value, conversion);
  return {
    kind: "map",
    marks,
    ofBodies: true,
    entries: new Map([...value.entries].map(([key, item]) => [key, convert(item, conversion)])),
  };
}

function shownAttribute(
  value: Value,
  { type, nested, sensitive, writeOnly }: AttributeSchema,
  conversion: Conversion,
): ShownValue | undefined {
  if (writeOnly) return { kind: "write-only", marks: 0 };
  if (value.kind === "null") return undefined;
  const marks = marksOf(value.marks | (sensitive ? SENSITIVE : 0), conversion);
  if (value.kind === "unknown") return { ...unknownOf(nested), marks };
  const shown = nested
    ? shownBodies(value, nested.nesting, (item, inner) => shownObject(item, nested.block, inner), conversion)
    : shownValue(value, type, conversion);
  return asAttribute(value, marks === shown.marks ? shown : { ...shown, marks });
}

/** Converts a resource or a nested block. */
export function shownBody(value: Value, block: BlockSchema, conversion: Conversion): ShownValue {
  return shownObject(value, block, isLegacy(block) ? conversion : { ...conversion, keepsEmptyStrings: true });
}

/** Converts an object that `block` describes. What is not set is left out. */
function shownObject(value: Value, block: BlockSchema, conversion: Conversion): ShownValue {
  const marks = marksOf(value.marks, conversion);
  if (value.kind === "unknown") return { ...unknownOf({ nesting: "single", block }), marks };
  if (!isMapping(value)) return { kind: "null", marks };
  const entries = new Map<string, ShownValue>();
  for (const [name, item] of value.entries) {
    const [attribute, nested] = [block.attributes.get(name), block.blocks.get(name)];
    const shown = attribute ? shownAttribute(item, attribute, conversion) : nested && item.kind !== "null" &&
      shownBodies(item, nested.nesting, (each, inner) => shownBody(each, nested.block, inner), conversion);
    if (shown) entries.set(name, shown);
  }
  return { kind: "body", marks, entries };
}

/** A string with JSON that is nested deeper is shown as a string. */
const MAX_DECODED_DEPTH = 512;

/** A number of a JSON text, as it is written there. */
class WrittenNumber {
  constructor(readonly text: string) {}
}

function fromJson(json: unknown, depth: number): ShownValue {
  if (depth > MAX_DECODED_DEPTH) throw new RangeError("The JSON is nested too deeply");
  if (json === null) return { kind: "null", marks: 0 };
  if (typeof json === "string") return { kind: "string", marks: 0, text: json };
  if (typeof json !== "object") return { kind: "literal", marks: 0, text: String(json) };
  if (json instanceof WrittenNumber) return { kind: "literal", marks: 0, text: json.text };
  if (Array.isArray(json)) {
    return {
      kind: "list",
      marks: 0,
      items: json.map((item) => fromJson(item, depth + 1)),
    };
  }
  const entries = Object.entries(json).sort(([a], [b]) => compareUtf8(a, b));
  return {
    kind: "object",
    marks: 0,
    entries: new Map(entries.map(([key, item]) => [key, fromJson(item, depth + 1)])),
  };
}

/** The array or object that a string holds as JSON, if it does. */
export function decodedJson(shown: ShownValue | undefined): ShownValue | undefined {
  if (shown?.kind !== "string" || !/^[[{]/.test(shown.text)) return undefined;
  const keepDigits = (_: string, json: unknown, context?: { source?: string }): unknown =>
    typeof json === "number" ? new WrittenNumber(context!.source!) : json;
  try {
    return fromJson(JSON.parse(shown.text, keepDigits), 0);
  } catch {
    return undefined;
  }
}
