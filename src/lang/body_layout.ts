/** Matches a body against its schema once, so that every instance of a block can reuse the result. */
import { collect, type Diagnostic, error, type SourceRange } from "../diagnostics/mod.ts";
import {
  asKeyword,
  asList,
  type Attribute,
  type Block,
  type Body,
  type BodyContent,
  type BodySchema,
  didYouMean,
  type Expression,
} from "../hcl/mod.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../values/mod.ts";

/** A body matched against its schema. It holds everything that can be worked out before anything is evaluated. */
export interface BodyLayout {
  readonly range: SourceRange;
  readonly schema: BlockSchema;
  readonly attributes: ReadonlyMap<string, Attribute>;
  /** The nested blocks by type, in source order. */
  readonly blocks: ReadonlyMap<string, readonly BlockSource[]>;
  /** What is wrong with this body and with those inside it. */
  readonly errors: readonly Diagnostic[];
}

/** One block, or a `dynamic` block that stands for any number of them. */
export interface BlockSource {
  readonly range: SourceRange;
  readonly content: BodyLayout;
  /** The label of a plain block in a map. */
  readonly label?: string;
  readonly dynamic?: { readonly forEach: Expression; readonly iterator: string; readonly label?: Expression };
}

const layouts: WeakMap<BlockSchema, WeakMap<Body, BodyLayout>> = new WeakMap();
const blockForms: WeakMap<AttributeSchema, NestedBlockSchema> = new WeakMap();

/** The legacy SDK declares some blocks as lists or sets of objects, which may be written either way. */
function blockFormOf(attribute: AttributeSchema | undefined): NestedBlockSchema | undefined {
  if (!attribute || attribute.nested) return undefined;
  const { type } = attribute;
  if ((type.kind !== "list" && type.kind !== "set") || type.element.kind !== "object") return undefined;
  let form = blockForms.get(attribute);
  if (!form) {
    const attributes = new Map<string, AttributeSchema>();
    for (const [name, member] of type.element.attributes) {
      attributes.set(name, { type: member, optional: true });
    }
    form = { nesting: type.kind, block: { attributes, blocks: new Map() } };
    blockForms.set(attribute, form);
  }
  return form;
}

export function nestedSchemaOf(schema: BlockSchema, type: string): NestedBlockSchema | undefined {
  return schema.blocks.get(type) ?? blockFormOf(schema.attributes.get(type));
}

export function bodyLayoutOf(body: Body, schema: BlockSchema): BodyLayout {
  let byBody = layouts.get(schema);
  if (!byBody) layouts.set(schema, byBody = new WeakMap());
  let layout = byBody.get(body);
  if (!layout) byBody.set(body, layout = buildLayout(body, schema));
  return layout;
}

const bodySchemas: WeakMap<BlockSchema, BodySchema> = new WeakMap();

/** A name that is both an argument and a block type is read as an argument in JSON syntax. */
function bodySchemaOf(schema: BlockSchema): BodySchema {
  let bodySchema = bodySchemas.get(schema);
  if (!bodySchema) {
    const attributes = [...schema.attributes.keys()];
    const blocks = [...attributes, ...schema.blocks.keys()].flatMap((name): [string, string[]][] => {
      const nested = nestedSchemaOf(schema, name);
      return nested ? [[name, nested.nesting === "map" ? ["key"] : []]] : [];
    });
    bodySchema = { attributes, blocks: Object.fromEntries([...blocks, ["dynamic", ["type"]]]) };
    bodySchemas.set(schema, bodySchema);
  }
  return bodySchema;
}

/** After an error this still returns as much content as it can, so that the rest is checked too. */
function contentOf(body: Body, schema: BodySchema, errors: Diagnostic[]): BodyContent | undefined {
  return collect(errors, () => body.content(schema)) ?? collect([], () => body.partialContent(schema));
}

function buildLayout(body: Body, schema: BlockSchema): BodyLayout {
  const errors: Diagnostic[] = [];
  const blocks = new Map<string, BlockSource[]>();
  const content = contentOf(body, bodySchemaOf(schema), errors);
  const attributes = content?.attributes ?? new Map<string, Attribute>();
  const layout = { range: body.range, schema, attributes, blocks, errors };
  if (!content) return layout;
  for (const block of content.blocks) {
    const type = block.type === "dynamic" ? block.labels[0]! : block.type;
    const source = sourceOf(block, type, layout, errors);
    if (!source) continue;
    errors.push(...source.content.errors);
    if (blocks.has(type)) blocks.get(type)!.push(source);
    else blocks.set(type, [source]);
  }
  for (const [name, { required }] of schema.attributes) {
    if (!required || attributes.has(name) || blocks.has(name)) continue;
    errors.push(
      error("Missing required argument", `The argument "${name}" is required. Add it here.`, body.range),
    );
  }
  return layout;
}

function sourceOf(
  block: Block,
  type: string,
  parent: BodyLayout,
  errors: Diagnostic[],
): BlockSource | undefined {
  const { range } = block;
  const nested = nestedSchemaOf(parent.schema, type);
  if (!nested) {
    const advice = parent.schema.attributes.has(type)
      ? " It is an argument: set it with a for expression."
      : didYouMean(type, parent.schema.blocks.keys());
    errors.push(
      error("Unsupported block type", `There is no block type named "${type}" here.${advice}`, range),
    );
    return undefined;
  }
  if (parent.attributes.has(type)) {
    const detail = `"${type}" is already set as an argument. Use either the argument or blocks.`;
    errors.push(error("Unsupported block type", detail, range));
    return undefined;
  }
  if (block.type === "dynamic") return dynamicSourceOf(block, type, nested, errors);
  return { range, content: bodyLayoutOf(block.body, nested.block), label: block.labels[0] };
}

function dynamicSourceOf(
  { body, range }: Block,
  type: string,
  nested: NestedBlockSchema,
  errors: Diagnostic[],
): BlockSource | undefined {
  const required = nested.nesting === "map" ? ["for_each", "labels"] : ["for_each"];
  const schema = { attributes: [...required, "iterator"], required, blocks: { content: [] } };
  const found = collect(errors, () => body.content(schema));
  if (!found) return undefined;
  const invalid = (detail: string, at: SourceRange): undefined => {
    errors.push(error("Invalid dynamic block", detail, at));
  };
  const [content, second] = found.blocks;
  if (!content || second) {
    return invalid("A dynamic block needs exactly one content block.", second?.range ?? range);
  }
  const named = found.attributes.get("iterator")?.expression;
  const iterator = named ? asKeyword(named) : type;
  if (iterator === undefined) return invalid("The iterator must be one name, without quotes.", named!.range);
  const labels = found.attributes.get("labels")?.expression;
  if (labels && asList(labels)?.length !== 1) {
    return invalid(`A ${type} block has one label. Write labels = [KEY].`, labels.range);
  }
  const forEach = found.attributes.get("for_each")!.expression;
  const dynamic = { forEach, iterator, label: labels && asList(labels)?.[0] };
  return { range, content: bodyLayoutOf(content.body, nested.block), dynamic };
}
