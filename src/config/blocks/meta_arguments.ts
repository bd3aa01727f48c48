/**
 * Reads the meta-arguments that several kinds of block share: `count`, `for_each`, `lifecycle` and `depends_on`.
 */
import { type Diagnostic, error } from "../../diagnostics/mod.ts";
import type { BodyContent, BodySchema, Traversal } from "../../hcl/mod.ts";
import { onlyBlock, readBody } from "./bodies.ts";
import type { Repetition } from "../model.ts";
import { traversalList } from "./references.ts";

/** The content of each layer's `lifecycle` block, if it has one. */
export function readLifecycles(
  layers: readonly BodyContent[],
  schema: BodySchema,
  into: Diagnostic[],
): (BodyContent | undefined)[] {
  return layers.map((layer) => {
    const block = onlyBlock(layer, "lifecycle", into);
    return block && readBody(block.body, schema, into);
  });
}

/**
 * Reads `count`, `for_each` or `enabled`. If an override adds a second one, `count` wins, as in Terraform and
 * OpenTofu.
 */
export function readRepetition(
  layers: readonly BodyContent[],
  lifecycles: readonly (BodyContent | undefined)[],
  into: Diagnostic[],
): Repetition | undefined {
  const found = layers.flatMap((layer, index) => {
    const own = (["count", "for_each", "enabled"] as const).flatMap((kind) => {
      const attribute = (kind === "enabled" ? lifecycles[index] : layer)?.attributes.get(kind);
      return attribute ? [{ kind, expression: attribute.expression }] : [];
    });
    const [first, second] = own;
    if (first && second) {
      const summary = `Invalid combination of "${first.kind}" and "${second.kind}"`;
      into.push(
        error(summary, "Each decides how many instances there are. Keep one.", second.expression.range),
      );
    }
    return own;
  });
  return found.findLast(({ kind }) => kind === "count") ??
    found.findLast(({ kind }) => kind === "for_each") ??
    found.at(-1);
}

export function readDependsOn(layers: readonly BodyContent[], into: Diagnostic[]): Traversal[] {
  const [own = [], ...overrides] = layers.map((layer) => {
    const attribute = layer.attributes.get("depends_on");
    return attribute ? traversalList(attribute.expression, "depends_on", into) : [];
  });
  for (const [first] of overrides) {
    if (first) into.push(error("Cannot override depends_on", "Set it in the original block.", first.range));
  }
  return own;
}
