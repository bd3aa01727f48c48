import { collect, type Diagnostic, error } from "../../diagnostics/mod.ts";
import { type BodyContent, traversalsOf } from "../../hcl/mod.ts";
import { blocksOf, readBody } from "./bodies.ts";
import type { Condition } from "../model.ts";

const ARGUMENTS = ["condition", "error_message"];

/**
 * Reads a block's conditions of one type. The first layer is the block itself. The others are overrides, which
 * must not have conditions.
 */
export function readConditions(
  layers: readonly (BodyContent | undefined)[],
  type: "validation" | "precondition" | "postcondition" | "assert",
  into: Diagnostic[],
): Condition[] {
  const [own = [], ...overrides] = layers.map((layer) => layer ? blocksOf(layer, type) : []);
  for (const { range } of overrides.flat()) {
    into.push(error(`Cannot override ${type} blocks`, "Move this block to the original declaration.", range));
  }
  return own.flatMap(({ body, range }) => {
    const { attributes } = readBody(body, { attributes: ARGUMENTS, required: ARGUMENTS }, into);
    const condition = attributes.get("condition")?.expression;
    const errorMessage = attributes.get("error_message")?.expression;
    if (condition === undefined || errorMessage === undefined) return [];
    if (collect(into, () => traversalsOf(condition))?.length === 0) {
      const detail =
        "A condition that refers to nothing always has the same result. Refer to what it checks.";
      into.push(error(`Invalid ${type} condition`, detail, condition.range));
    }
    return [{ condition, errorMessage, range }];
  });
}
