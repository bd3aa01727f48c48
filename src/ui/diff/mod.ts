/** Draws the difference between two values, in the layout of Terraform's plans. */
import { type BlockSchema, DYNAMIC, type Value } from "../../values/mod.ts";
import type { Pair } from "./align.ts";
import { blockText } from "./block.ts";
import { editOf } from "./edit.ts";
import type { DiffContext } from "./layout.ts";
import { shownBody, type ShownValue, shownValue } from "./shown.ts";
import { valueText } from "./value.ts";

export { type DiffContext, row, symbolOf } from "./layout.ts";
export { labelOf, padding } from "./value.ts";

/** For objects and outputs, null means that there is none. */
function shownPair({ before, after }: Pair<Value>, convert: (value: Value) => ShownValue): Pair<ShownValue> {
  const side = (value: Value | undefined): ShownValue | undefined =>
    value && value.kind !== "null" ? convert(value) : undefined;
  const old = side(before);
  return { before: old, after: after === before ? old : side(after) };
}

function converter(block: BlockSchema | undefined, showSensitive?: boolean): (value: Value) => ShownValue {
  return (value) =>
    block ? shownBody(value, block, { showSensitive }) : shownValue(value, DYNAMIC, { showSensitive });
}

/** Whether a diff of the two would show any change. */
export function looksChanged(pair: Pair<Value>, block?: BlockSchema): boolean {
  return editOf(shownPair(pair, converter(block))) !== "keep";
}

/** The braces of a resource and all between them. Without a schema, it is drawn as a plain value. */
export function renderBlock(pair: Pair<Value>, block: BlockSchema | undefined, context: DiffContext): string {
  const shown = shownPair(pair, converter(block, context.showSensitive));
  return block ? blockText(shown, block, context) : valueText(shown, context);
}

/** The text that follows `name = ` for an output that changes. */
export function renderOutputChange(pair: Pair<Value>, context: DiffContext): string {
  const shown = shownPair(pair, converter(undefined, context.showSensitive));
  return valueText(shown, context, shown.after ? "" : context.style.dim(" -> null"));
}

/** The same for an output in a state, which unlike a plan gives its type. */
export function renderStoredOutput(value: Value, context: DiffContext): string {
  const shown = shownValue(value, value.type, { showSensitive: context.showSensitive });
  return valueText({ before: shown, after: shown }, context);
}
