import { formatLocalResource, quote } from "../../addresses/mod.ts";
import { collect } from "../../diagnostics/mod.ts";
import {
  type Body,
  type Expression,
  type Traversal,
  traversalsOf,
  type TraversalStep,
} from "../../hcl/mod.ts";
import {
  type BodyLayout,
  bodyLayoutOf,
  constantScope,
  evaluate,
  layoutTraversals,
  parseReference,
} from "../../lang/mod.ts";
import {
  type BlockSchema,
  ConversionError,
  convert,
  formatNum,
  isWhollyKnown,
  type Json,
  type JsonObject,
  nullValue,
  objectValue,
  tupleValue,
  type Value,
  valueToJson,
} from "../../values/mod.ts";
import { byName, objectOf, unlessEmpty } from "./value.ts";

function stepText(step: TraversalStep): string {
  if (step.kind === "attribute") return `.${step.name}`;
  const { key } = step;
  return `[${
    key.kind === "string" ? quote(key.value) : key.kind === "number" ? formatNum(key.value) : "..."
  }]`;
}

/** A reference, then each shorter one down to what it names: `a.b[0].id`, `a.b[0]`, `a.b`. */
export function referenceTexts(traversal: Traversal): string[] {
  const reference = collect([], () => parseReference(traversal));
  if (reference === undefined) return [];
  const { rest, consumed } = reference;
  const head = reference.kind === "resource"
    ? formatLocalResource(reference)
    : traversal.root + traversal.steps.slice(0, consumed).map(stepText).join("");
  const texts = [head];
  for (const step of rest) texts.unshift(texts[0] + stepText(step));
  // For an output of a repeated module, Terraform and OpenTofu stop at the module's instance.
  const isInstanceOutput = reference.kind === "module" && rest[0]?.kind === "index" && rest.length > 1;
  return isInstanceOutput ? texts.slice(0, -1) : texts;
}

function described(traversals: readonly Traversal[], constant: () => Value | undefined): JsonObject {
  if (traversals.length > 0) return { references: traversals.flatMap(referenceTexts) };
  try {
    const value = collect([], constant);
    return value && isWhollyKnown(value) ? { constant_value: valueToJson(value) } : {};
  } catch (thrown) {
    if (thrown instanceof ConversionError) return {};
    throw thrown;
  }
}

/**
 * Describes an expression by its references. One without references is described by its value, if that needs
 * no function call.
 */
export function expressionJson(expression: Expression): JsonObject {
  return described(traversalsOf(expression), () => evaluate(expression, constantScope()));
}

/** The legacy SDK's lists of objects may be written as blocks. They are described as the one value that they are. */
function writtenAsBlocks(layout: BodyLayout, name: string): Value {
  const objects = (layout.blocks.get(name) ?? []).map(({ content }) =>
    objectValue([...content.schema.attributes.keys()].map((member): [string, Value] => {
      const expression = content.attributes.get(member)?.expression;
      if (expression) return [member, evaluate(expression, constantScope())];
      return [member, content.blocks.has(member) ? writtenAsBlocks(content, member) : nullValue()];
    }))
  );
  return convert(tupleValue(objects), layout.schema.attributes.get(name)!.type);
}

/** As in Terraform and OpenTofu, `dynamic` blocks are left out. */
function layoutJson(layout: BodyLayout): JsonObject {
  const members = [...layout.attributes].map(([name, { expression }]): [string, Json] => [
    name,
    expressionJson(expression),
  ]);
  for (const [name, sources] of layout.blocks) {
    const plain = sources.filter(({ dynamic }) => dynamic === undefined);
    if (plain.length === 0) continue;
    const nesting = layout.schema.blocks.get(name)?.nesting;
    const each = (): [string, JsonObject][] =>
      plain.map(({ label = "", content }) => [label, layoutJson(content)]);
    if (nesting === undefined) {
      const written = { ...layout, blocks: new Map([[name, plain]]) };
      members.push([name, described(layoutTraversals(written, name), () => writtenAsBlocks(written, name))]);
    } else if (nesting === "map") members.push([name, objectOf(each())]);
    else if (nesting === "list" || nesting === "set") members.push([name, each().map(([, json]) => json)]);
    else members.push([name, each()[0]![1]]);
  }
  return objectOf(byName(members));
}

export function bodyJson(body: Body, schema: BlockSchema | undefined): JsonObject | undefined {
  return schema && unlessEmpty(layoutJson(bodyLayoutOf(body, schema)));
}
