/** Evaluates a body into an object of the type that its schema implies, and expands `dynamic` blocks. */
import { error, formatRange, type SourceRange, withLimitAt } from "../diagnostics/mod.ts";
import type { Attribute, Body } from "../hcl/mod.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  emptyObject,
  hasDynamic,
  impliedType,
  INHERITED,
  isMapping,
  isSingle,
  listValue,
  mapValue,
  type Marks,
  type NestedBlockSchema,
  objectType,
  objectValue,
  SENSITIVE,
  setValue,
  tupleValue,
  type Type,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { type BlockSource, type BodyLayout, bodyLayoutOf, nestedSchemaOf } from "./body_layout.ts";
import { keyOf, valueOf } from "./evaluate.ts";
import { type Evaluation, orThrow, report, tryConvert, withholdDetails } from "./evaluation.ts";
import { forEachElement, whyNotIterable } from "./for_expression.ts";
import { childScope, type Scope } from "./scope.ts";

interface Decoding extends Evaluation {
  /** The marks of the enclosing dynamic blocks' `for_each`, which go on every argument inside them. */
  readonly marks: Marks;
  /** Whether it is still unknown if this block will be there. All its arguments are then unknown. */
  readonly isTentative?: boolean;
}

interface DecodedBlock {
  readonly value: Value;
  readonly label?: string;
  readonly range: SourceRange;
}

/** The object that a body stands for. Throws a `DiagnosticError` that lists all that is wrong with it. */
export function decodeBody(body: Body, schema: BlockSchema, scope: Scope): Value {
  const layout = bodyLayoutOf(body, schema);
  try {
    return orThrow((errors) => {
      for (const found of layout.errors) errors.push(found);
      return decode(layout, { scope, errors, marks: 0 });
    });
  } catch (thrown) {
    throw withLimitAt(thrown, body.range);
  }
}

const emptyEntries: WeakMap<BlockSchema, ReadonlyMap<string, Value>> = new WeakMap();

function emptyEntriesOf(schema: BlockSchema): ReadonlyMap<string, Value> {
  let entries = emptyEntries.get(schema);
  if (!entries) {
    const empty = emptyObject(schema);
    emptyEntries.set(schema, entries = isMapping(empty) ? empty.entries : new Map());
  }
  return entries;
}

function decode(layout: BodyLayout, decoding: Decoding): Value {
  const { schema } = layout;
  const entries = new Map(emptyEntriesOf(schema));
  for (const [name, attribute] of layout.attributes) {
    entries.set(name, decodeAttribute(attribute, schema.attributes.get(name)!, decoding));
  }
  for (const [type, nested] of schema.blocks) {
    if (!layout.blocks.has(type)) checkCount(type, nested, [], layout.range, decoding);
  }
  for (const [type, sources] of layout.blocks) {
    const nested = nestedSchemaOf(schema, type)!;
    const blocks = expand(sources, isSingle(nested.nesting), decoding);
    if (blocks) checkCount(type, nested, blocks, layout.range, decoding);
    // An attribute that is written as blocks stays null if there are none. Providers treat null and an empty list
    // differently.
    if (blocks?.length === 0) continue;
    const attribute = schema.attributes.get(type);
    if (attribute) checkConfigurable(type, attribute, sources[0]!.range, decoding);
    const isKnown = blocks && (isSingle(nested.nesting) || !decoding.isTentative);
    if (isKnown) entries.set(type, combine(nested, blocks, decoding));
    else entries.set(type, isUntyped(nested) ? unknownValue() : unknownValue(entries.get(type)!.type));
  }
  return objectValue(entries);
}

function checkConfigurable(
  name: string,
  schema: AttributeSchema,
  range: SourceRange,
  decoding: Decoding,
): void {
  if (!schema.computed || schema.optional || schema.required) return;
  const detail = `The provider decides the value of "${name}". Remove it from the configuration.`;
  decoding.errors.push(error("Value for unconfigurable attribute", detail, range));
}

/** The marks that `value` gets from the blocks around it. What is sensitive by itself has not inherited that. */
function passedOn(marks: Marks, value: Value): Marks {
  return value.marks & SENSITIVE ? marks & ~INHERITED : marks;
}

function decodeAttribute(
  { name, expression, range }: Attribute,
  schema: AttributeSchema,
  decoding: Decoding,
): Value {
  if (decoding.isTentative) return unknownValue(schema.type);
  const errorsBefore = decoding.errors.length;
  const given = valueOf(expression, decoding);
  if (decoding.errors.length > errorsBefore) return unknownValue(schema.type);
  if (given.kind !== "null") checkConfigurable(name, schema, range, decoding);
  const value = tryConvert(given, constraintOf(schema));
  if (typeof value !== "string") return withMarks(value, passedOn(decoding.marks, value));
  report(
    decoding.errors,
    "Incorrect attribute value type",
    `Invalid value for "${name}": ${value}.`,
    expression.range,
  );
  return unknownValue(schema.type);
}

const constraints: WeakMap<AttributeSchema, Type> = new WeakMap();

/** The attribute's type, in which the nested attributes that are not required may be left out. */
function constraintOf(schema: AttributeSchema): Type {
  if (!schema.nested) return schema.type;
  let constraint = constraints.get(schema);
  if (!constraint) {
    const { nesting, block } = schema.nested;
    const members = [...block.attributes];
    const element = objectType(
      members.map(([name, member]): [string, Type] => [name, constraintOf(member)]),
      new Set(members.filter(([, member]) => !member.required).map(([name]) => name)),
    );
    constraints.set(schema, constraint = nesting === "single" ? element : { kind: nesting, element });
  }
  return constraint;
}

/** The blocks of one type, or undefined while their number is unknown. */
function expand(
  sources: readonly BlockSource[],
  atMostOne: boolean,
  outer: Decoding,
): DecodedBlock[] | undefined {
  const decoding = outer.marks & SENSITIVE ? { ...outer, marks: outer.marks | INHERITED } : outer;
  const blocks: DecodedBlock[] = [];
  const isAlone = atMostOne && sources.length === 1;
  let known = true;
  for (const source of sources) {
    const { content, label, range, dynamic } = source;
    if (!dynamic) blocks.push({ value: decode(content, decoding), label, range });
    else if (!expandDynamic(source, dynamic, isAlone, blocks, decoding)) known = false;
  }
  return known ? blocks : undefined;
}

/**
 * Adds the blocks that a `dynamic` block generates to `blocks`, and returns whether their number is known. If it
 * `isAlone`, as the source of a block that can occur only once, an unknown `for_each` gives a tentative block, as in
 * Terraform and OpenTofu. A provider then sees which arguments may change.
 */
function expandDynamic(
  { content, range }: BlockSource,
  { forEach, iterator, label }: NonNullable<BlockSource["dynamic"]>,
  isAlone: boolean,
  blocks: DecodedBlock[],
  outer: Decoding,
): boolean {
  const { errors } = outer;
  const collection = valueOf(forEach, outer);
  const problem = whyNotIterable(collection);
  if (problem) {
    const detail = `for_each needs a list, set, tuple, map or object, but ${problem}. For no blocks, use [].`;
    report(errors, "Invalid dynamic for_each value", detail, forEach.range);
  }
  if (problem || (collection.kind === "unknown" && !isAlone)) return false;
  const variables = new Map<string, Value>();
  const decoding = {
    errors,
    isTentative: outer.isTentative || collection.kind === "unknown",
    scope: childScope(outer.scope, variables),
    marks: passedOn(outer.marks, collection) | collection.marks,
  };
  const errorsBefore = errors.length;
  let known = true;
  function addBlock(key: Value, value: Value): void {
    variables.set(iterator, objectValue([["key", key], ["value", value]]));
    const name = label && keyOf(label, decoding);
    if (label && name && (name.kind !== "string" || name.marks || collection.marks)) {
      const detail = "A block's label must be a string that is known while planning, and not sensitive.";
      report(errors, "Invalid dynamic block label", detail, label.range);
      known = false;
    }
    blocks.push({
      value: decode(content, decoding),
      label: name?.kind === "string" ? name.value : undefined,
      range,
    });
  }
  if (collection.kind === "unknown") addBlock(unknownValue(), unknownValue());
  else forEachElement(collection, addBlock);
  withholdDetails(errors, errorsBefore, collection.marks);
  return known;
}

function checkCount(
  type: string,
  { nesting, minItems = 0, maxItems }: NestedBlockSchema,
  blocks: readonly DecodedBlock[],
  parent: SourceRange,
  { errors }: Decoding,
): void {
  if (nesting === "map") return;
  if (blocks.length < minItems) {
    const detail = `Add "${type}" blocks: at least ${minItems} must be here, and there are ${blocks.length}.`;
    errors.push(error(`Insufficient ${type} blocks`, detail, parent));
  }
  const most = isSingle(nesting) ? 1 : maxItems || Infinity;
  const extra = blocks[most];
  if (extra) {
    const detail = `Remove "${type}" blocks: at most ${most} can be here, and there are ${blocks.length}.`;
    errors.push(error(`Too many ${type} blocks`, detail, extra.range));
  }
}

/** Blocks with attributes of any type can differ in type, so they make a tuple or an object. */
function isUntyped({ nesting, block }: NestedBlockSchema): boolean {
  return (nesting === "list" || nesting === "map") && hasDynamic(impliedType(block));
}

function combine(nested: NestedBlockSchema, blocks: readonly DecodedBlock[], decoding: Decoding): Value {
  const type = impliedType(nested.block);
  const values = blocks.map(({ value }) => value);
  switch (nested.nesting) {
    case "single":
    case "group":
      return values[0]!;
    case "list":
      return isUntyped(nested) ? tupleValue(values) : listValue(type, values);
    case "set": {
      if (!hasDynamic(type)) return setValue(type, values);
      const set = tryConvert(tupleValue(values), { kind: "set", element: type });
      if (typeof set !== "string") return set;
      const detail = `The arguments of these blocks must have the same types: ${set}.`;
      return report(decoding.errors, "Inconsistent argument types", detail, blocks[0]!.range);
    }
    case "map": {
      const entries = entriesByLabel(blocks, decoding);
      return isUntyped(nested) ? objectValue(entries) : mapValue(type, entries);
    }
  }
}

function entriesByLabel(blocks: readonly DecodedBlock[], decoding: Decoding): [string, Value][] {
  const byLabel = new Map<string, DecodedBlock>();
  for (const block of blocks) {
    const first = byLabel.get(block.label!);
    if (!first) byLabel.set(block.label!, block);
    else {
      const detail = `The label "${block.label}" was already used at ${
        formatRange(first.range)
      }. Change one.`;
      report(decoding.errors, "Duplicate block label", detail, block.range);
    }
  }
  return [...byLabel].map(([label, { value }]) => [label, value]);
}
