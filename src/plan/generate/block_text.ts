/** Writes an object as the `resource` block that would configure it, as Terraform and OpenTofu lay it out. */
import { quote } from "../../addresses/mod.ts";
import { type Import, providerKey } from "../../config/mod.ts";
import { textOf } from "../../diagnostics/mod.ts";
import { formatExpression } from "../../hcl/writer.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  deepMarks,
  isMapping,
  isSequence,
  mapMembers,
  type NestedBlockSchema,
  nullValue,
  type Value,
} from "../../values/mod.ts";

/**
 * How to write the parts of an object. A path here is the names that lead to a part, joined by dots and without
 * keys or indexes, so it stands for that part of every element.
 */
export interface Choices {
  /** Whether to leave out an optional part. `isZero` says that it is "", 0, false or empty. */
  omits(path: string, isZero: boolean): boolean;
  /** The value to write inside `jsonencode` in place of this string, if any. */
  asJson(path: string, text: string): Value | undefined;
}

function join(path: string, name: string): string {
  return path === "" ? name : `${path}.${name}`;
}

function isZero(value: Value): boolean {
  if (isSequence(value)) return value.items.length === 0;
  return isMapping(value) ? value.entries.size === 0 : ['""', "0", "false"].includes(formatExpression(value));
}

/** The older SDK has attributes that hold objects, and fills what was never set in them with zeros. */
function withoutOmitted(value: Value, path: string, choices: Choices): Value {
  if (value.kind !== "object") return mapMembers(value, (item) => withoutOmitted(item, path, choices));
  return mapMembers(value, (part, name) => {
    const inner = join(path, String(name));
    const isOmitted = part.kind === "string" && part.value === "" && choices.omits(inner, true);
    return isOmitted ? nullValue(part.type) : withoutOmitted(part, inner, choices);
  });
}

function nestedObjects(
  { nesting, block }: NestedBlockSchema,
  value: Value,
  path: string,
  choices: Choices,
): string {
  const object = (item: Value): string =>
    item.kind === "null" ? "null" : `{\n${bodyText(block, item, path, choices)}}`;
  if (isSequence(value)) return `[\n${value.items.map((item) => `${object(item)},\n`).join("")}]`;
  if (nesting !== "map" || !isMapping(value)) return object(value);
  return `{\n${[...value.entries].map(([key, item]) => `${quote(key)} = ${object(item)}\n`).join("")}}`;
}

function attributeText(attribute: AttributeSchema, value: Value, path: string, choices: Choices): string {
  // Secrets stay out of a file that is meant for version control. A set of nested attributes is marked if one of
  // them is sensitive, and its other attributes must still be written, or the plan would remove them.
  if (attribute.sensitive || (!attribute.nested && deepMarks(value) !== 0)) {
    return "null # sensitive";
  }
  if (value.kind === "null" || (attribute.optional && choices.omits(path, isZero(value)))) return "null";
  if (attribute.nested) return nestedObjects(attribute.nested, value, path, choices);
  const json = value.kind === "string" ? choices.asJson(path, value.value) : undefined;
  return json
    ? `jsonencode(${formatExpression(json)})`
    : formatExpression(withoutOmitted(value, path, choices));
}

function blocksText(
  name: string,
  nested: NestedBlockSchema,
  value: Value,
  path: string,
  choices: Choices,
): string {
  const isEmpty = value.kind === "null" || (value.kind !== "object" && isZero(value));
  if (isEmpty || nested.deprecated || (!nested.minItems && choices.omits(path, false))) return "";
  const block = (item: Value, label: string = ""): string =>
    `${name} ${label}{\n${bodyText(nested.block, item, path, choices)}}\n`;
  if (isSequence(value)) return value.items.map((item) => block(item)).join("");
  if (nested.nesting !== "map" || !isMapping(value)) return block(value);
  return [...value.entries].map(([key, item]) => block(item, `${quote(key)} `)).join("");
}

function isWritten({ required, optional, computed, deprecated }: AttributeSchema, path: string): boolean {
  // The older SDK makes every resource's `id` look optional.
  return Boolean(required || (optional && !deprecated && !(computed && path === "id")));
}

function bodyText(block: BlockSchema, object: Value, path: string, choices: Choices): string {
  const part = (name: string): Value => isMapping(object) && object.entries.get(name) || nullValue();
  const attributes = [...block.attributes].filter(([name, attribute]) =>
    isWritten(attribute, join(path, name))
  )
    .map(([name, attribute]) =>
      `${name} = ${attributeText(attribute, part(name), join(path, name), choices)}\n`
    );
  const blocks = [...block.blocks]
    .map(([name, nested]) => blocksText(name, nested, part(name), join(path, name), choices));
  return [...attributes, ...blocks].join("");
}

/** The arguments and nested blocks of `object`, not yet indented or aligned. */
export function argumentsText(block: BlockSchema, object: Value, choices: Choices): string {
  return bodyText(block, object, "", choices);
}

/** The block for the target of an import, around the text of its arguments. */
export function resourceText({ to, providerReference: reference }: Import, body: string): string {
  const key = reference?.key ? `[${textOf(reference.key.range)}]` : "";
  const provider = reference ? `provider = ${providerKey(reference)}${key}\n` : "";
  return `resource ${quote(to.type)} ${quote(to.name)} {\n${provider}${body}}\n`;
}
