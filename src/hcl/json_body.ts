/** Implements `Body` for the JSON syntax. */
import { type Diagnostic, error, fail, type SourceFile, type SourceRange } from "../diagnostics/mod.ts";
import {
  duplicateArgument,
  labelsOf,
  missingArguments,
  readOrThrow,
  unsupportedArgument,
} from "./body_errors.ts";
import { parseJsonTree } from "./json_parser.ts";
import type { Attribute, Block, Body, BodyContent, BodySchema, Expression } from "./syntax.ts";

const COMMENT: string = "//";

interface Property {
  readonly name: string;
  readonly nameRange: SourceRange;
  readonly value: Expression;
}

class JsonBody implements Body {
  readonly range: SourceRange;
  readonly #properties: readonly Property[];

  constructor(range: SourceRange, properties: readonly Property[]) {
    this.range = range;
    this.#properties = properties.filter(({ name }) => name !== COMMENT);
  }

  content(schema: BodySchema): BodyContent {
    return readOrThrow((errors) => {
      const { attributes, blocks, rest } = this.#split(schema, errors);
      for (const { name, nameRange } of rest.#properties) {
        errors.push(unsupportedArgument(schema, name, nameRange));
      }
      return { attributes, blocks };
    });
  }

  partialContent(schema: BodySchema): BodyContent & { readonly rest: Body } {
    return readOrThrow((errors) => this.#split(schema, errors));
  }

  justAttributes(): ReadonlyMap<string, Attribute> {
    return readOrThrow((errors) => {
      const attributes = new Map<string, Attribute>();
      for (const property of this.#properties) addAttribute(attributes, property, errors);
      return attributes;
    });
  }

  #split(schema: BodySchema, errors: Diagnostic[]): BodyContent & { readonly rest: JsonBody } {
    const attributes = new Map<string, Attribute>();
    const blocks: Block[] = [];
    const others: Property[] = [];
    for (const property of this.#properties) {
      const labelNames = labelsOf(schema, property.name);
      if (schema.attributes?.includes(property.name)) addAttribute(attributes, property, errors);
      else if (labelNames) addBlocks({ type: property.name, labelNames, blocks, errors }, property, []);
      else others.push(property);
    }
    errors.push(...missingArguments(schema, attributes, this.range));
    return { attributes, blocks, rest: new JsonBody(this.range, others) };
  }
}

/** Parses a file in the JSON syntax. */
export function parseJsonFile(file: SourceFile): Body {
  const root = parseJsonTree(file);
  if (root.kind !== "object" && root.kind !== "tuple") {
    fail("Invalid JSON configuration", "The file must hold one JSON object.", root.range);
  }
  const properties = readOrThrow((errors) => propertiesOf(root, "the file's content", errors));
  return new JsonBody({ file, start: root.range.start, end: root.range.start + 1 }, properties);
}

function isNull(node: Expression): boolean {
  return node.kind === "literal" && node.value.kind === "null";
}

/** An array of objects stands for one object that has all of their properties, in order. */
function propertiesOf(node: Expression, purpose: string, errors: Diagnostic[]): Property[] {
  const properties: Property[] = [];
  if (isNull(node)) return properties;
  for (const object of node.kind === "tuple" ? node.items : [node]) {
    if (object.kind !== "object") {
      errors.push(
        error("Incorrect JSON value type", `Use a JSON object here, for ${purpose}.`, object.range),
      );
      continue;
    }
    for (const { key, value } of object.items) {
      if (key.kind === "jsonString") properties.push({ name: key.text, nameRange: key.range, value });
    }
  }
  return properties;
}

function addAttribute(attributes: Map<string, Attribute>, property: Property, errors: Diagnostic[]): void {
  const { name, nameRange, value } = property;
  const first = attributes.get(name);
  if (first) errors.push(duplicateArgument(first, nameRange));
  else attributes.set(name, { name, expression: value, range: { ...nameRange, end: value.range.end } });
}

interface BlockSearch {
  readonly type: string;
  readonly labelNames: readonly string[];
  readonly blocks: Block[];
  readonly errors: Diagnostic[];
}

/** Each label is one level of objects; below the last is a body, or an array of bodies. */
function addBlocks(
  search: BlockSearch,
  { nameRange: range, value }: Property,
  labels: readonly string[],
): void {
  const { type, labelNames, blocks, errors } = search;
  const labelName = labelNames[labels.length];
  if (labelName !== undefined) {
    const errorsBefore = errors.length;
    const properties = propertiesOf(value, `the ${labelName} of each ${type} block`, errors);
    if (properties.length === 0 && errors.length === errorsBefore) {
      const detail =
        `Add a property whose name is the ${labelName} of a ${type} block, or remove this object.`;
      errors.push(error("Missing block label", detail, value.range));
    }
    for (const property of properties) addBlocks(search, property, [...labels, property.name]);
  } else if (!isNull(value)) {
    for (const node of value.kind === "tuple" ? value.items : [value]) {
      const body = new JsonBody(range, propertiesOf(node, `the content of the ${type} block`, errors));
      blocks.push({ type, labels, body, range });
    }
  }
}
