/** Finds references, function calls and source ranges in a body, without evaluating it. */
import type { SourceRange } from "../diagnostics/mod.ts";
import {
  asList,
  asMap,
  type Body,
  type Expression,
  type FunctionCall,
  functionCallsOf,
  type ObjectItem,
  type Traversal,
  traversalsOf,
} from "../hcl/mod.ts";
import type { BlockSchema } from "../values/mod.ts";
import { type BodyLayout, bodyLayoutOf, nestedSchemaOf } from "./body_layout.ts";

interface BodyExpressions {
  readonly traversals: Traversal[];
  readonly calls: FunctionCall[];
}

/** What a body refers to and calls. It never throws: `decodeBody` reports what does not fit the schema. */
export function bodyExpressions(body: Body, schema: BlockSchema): BodyExpressions {
  const found: BodyExpressions = { traversals: [], calls: [] };
  addLayout(bodyLayoutOf(body, schema), [], found);
  return found;
}

/** What a body refers to; with `name`, only in that argument or in the blocks of that type. */
export function layoutTraversals(layout: BodyLayout, name?: string): Traversal[] {
  const only = <T>(members: ReadonlyMap<string, T>): Map<string, T> =>
    new Map([...members].filter(([key]) => key === (name ?? key)));
  const found: BodyExpressions = { traversals: [], calls: [] };
  addLayout({ ...layout, attributes: only(layout.attributes), blocks: only(layout.blocks) }, [], found);
  return found.traversals;
}

function addExpression(expression: Expression, iterators: readonly string[], found: BodyExpressions): void {
  for (const traversal of traversalsOf(expression)) {
    if (!iterators.includes(traversal.root)) found.traversals.push(traversal);
  }
  for (const call of functionCallsOf(expression)) found.calls.push(call);
}

function addLayout(layout: BodyLayout, iterators: readonly string[], found: BodyExpressions): void {
  for (const { expression } of layout.attributes.values()) addExpression(expression, iterators, found);
  for (const { content, dynamic } of [...layout.blocks.values()].flat()) {
    const inner = dynamic ? [...iterators, dynamic.iterator] : iterators;
    if (dynamic) addExpression(dynamic.forEach, iterators, found);
    if (dynamic?.label) addExpression(dynamic.label, inner, found);
    addLayout(content, inner, found);
  }
}

/** Where the argument that a provider blames was written, or else the nearest block around it. */
export function rangeOfPath(
  body: Body,
  schema: BlockSchema,
  attributePath: readonly (string | number)[],
): SourceRange | undefined {
  return rangeIn(bodyLayoutOf(body, schema), attributePath);
}

/** Follows a path into lists and objects that are written out, as far as it goes. */
function rangeInExpression(
  expression: Expression,
  [key, ...rest]: readonly (string | number)[],
): SourceRange {
  const isKey = ({ key: written }: ObjectItem): boolean =>
    written.kind === "literal" && written.value.kind === "string" && written.value.value === key;
  const part = typeof key === "number"
    ? asList(expression)?.[key]
    : asMap(expression)?.findLast(isKey)?.value;
  return part ? rangeInExpression(part, rest) : expression.range;
}

function rangeIn(layout: BodyLayout, [name, ...rest]: readonly (string | number)[]): SourceRange | undefined {
  if (typeof name !== "string") return undefined;
  const attribute = layout.attributes.get(name);
  if (attribute) return rangeInExpression(attribute.expression, rest);
  const sources = layout.blocks.get(name);
  if (!sources) return undefined;
  const { nesting } = nestedSchemaOf(layout.schema, name)!;
  const keyed = nesting === "map" || typeof rest[0] === "number";
  // Only a plain block in a list or a map can be found by its key, and none that follows a dynamic one.
  const source = sources.length === 1
    ? sources[0]
    : sources.find(({ label, dynamic }, index) =>
      nesting === "map"
        ? label === rest[0]
        : nesting === "list" && (index === rest[0] || dynamic !== undefined)
    );
  if (!source) return sources[0]!.range;
  return rangeIn(source.content, keyed ? rest.slice(1) : rest) ?? source.range;
}
