/** Checks that what a provider returns is consistent with what it planned. */
import {
  type BlockSchema,
  identical,
  isMapping,
  isSequence,
  isSingle,
  isWhollyKnown,
  type Type,
  type UnknownValue,
  type Value,
} from "../../values/mod.ts";
import { extendPath, isAbsentOrUnknown, type Nested, partOf, partsOf, problemAt } from "./nesting.ts";

/**
 * Lists the ways in which `actual`, the result of an apply or of a later plan, differs from the known parts of
 * `planned`. The messages show no values, since any value may have come from a sensitive expression.
 */
export function applyProblems(block: BlockSchema, planned: Value, actual: Value): string[] {
  return [...mismatches({ nesting: "single", block }, planned, actual, "")];
}

/** `nested` is the schema of the two values. It is undefined inside an attribute that has no nested schema. */
function* mismatches(
  nested: Nested | undefined,
  planned: Value,
  actual: Value,
  path: string,
): Generator<string> {
  if (planned.kind === "unknown") {
    if (!couldBecome(planned, actual)) yield problemAt(path, "is not the kind of value that was planned");
  } else if (actual.kind === "unknown") {
    yield problemAt(path, "was known, but is now unknown");
  } else if (planned.kind === "null" || actual.kind === "null") {
    if (planned.kind === actual.kind) return;
    yield problemAt(path, planned.kind === "null" ? "was null, but now has a value" : "is now null");
  } else if (planned.kind !== actual.kind) {
    yield problemAt(path, `changed its type from ${planned.kind} to ${actual.kind}`);
  } else if (!isSequence(planned) && !isMapping(planned)) {
    if (!identical(planned, actual)) yield problemAt(path, "has another value than was planned");
  } else if (nested && isSingle(nested.nesting)) {
    yield* objectMismatches(nested.block, planned, actual, path);
  } else {
    yield* elementMismatches(nested && { nesting: "single", block: nested.block }, planned, actual, path);
  }
}

function* objectMismatches(
  block: BlockSchema,
  planned: Value,
  actual: Value,
  path: string,
): Generator<string> {
  for (const [name, before] of partsOf(planned)) {
    const after = partOf(actual, name);
    if (identical(before, after)) continue;
    const attribute = block.attributes.get(String(name));
    const nested = block.blocks.get(String(name));
    // Legacy providers switch between no blocks and null, and lose count of blocks that are not yet known.
    if (nested && !isSingle(nested.nesting) && (isAbsentOrUnknown(before) || isAbsentOrUnknown(after))) {
      continue;
    }
    // A block whose `for_each` was unknown is planned with unknown arguments, and may turn out not to be there.
    if (nested && after.kind === "null" && !isWhollyKnown(before)) continue;
    const here = extendPath(path, planned, name);
    const found = mismatches(nested ?? attribute?.nested, before, after, here);
    if (!attribute?.sensitive) yield* found;
    else if (!found.next().done) yield problemAt(here, "has another sensitive value than was planned");
  }
}

function* elementMismatches(
  element: Nested | undefined,
  planned: Value,
  actual: Value,
  path: string,
): Generator<string> {
  const [before, after] = [partsOf(planned), partsOf(actual)];
  // Elements of a set that were unknown may turn out to be equal, so a set may shrink.
  if (planned.kind === "set" ? after.length > before.length : after.length !== before.length) {
    yield problemAt(path, `changed its length from ${before.length} to ${after.length}`);
  } else if (planned.kind === "set" && actual.kind === "set") {
    const fits = (from: Value, to: Value): boolean => mismatches(element, from, to, "").next().done === true;
    if (
      !covers(planned.items, actual.items, fits) || !covers(actual.items, planned.items, (a, b) => fits(b, a))
    ) {
      yield problemAt(path, "has other elements than were planned");
    }
  } else {
    for (const [key, part] of before) {
      const here = extendPath(path, planned, key);
      if (isMapping(actual) && !actual.entries.has(String(key))) yield problemAt(here, "is gone");
      else yield* mismatches(element, part, partOf(actual, key), here);
    }
  }
}

/**
 * Whether each of `items` fits one of `partners`. Both sets are sorted, so each search starts at the last match.
 */
function covers(
  items: readonly Value[],
  partners: readonly Value[],
  fits: (item: Value, partner: Value) => boolean,
): boolean {
  let at = 0;
  return items.every((item) => {
    for (let left = partners.length; left > 0; left--, at = (at + 1) % partners.length) {
      const partner = partners[at];
      if (partner && fits(item, partner)) return true;
    }
    return false;
  });
}

function couldBecome({ type, refinement }: UnknownValue, actual: Value): boolean {
  if (actual.kind === "unknown") return true;
  if (actual.kind === "null") return !refinement?.notNull;
  if (actual.kind === "string" && !actual.value.startsWith(refinement?.prefix ?? "")) return false;
  return conforms(actual.type, type);
}

function conforms(given: Type, wanted: Type): boolean {
  if (wanted.kind === "dynamic" || given.kind === "dynamic") return true;
  if ("element" in given && "element" in wanted && !conforms(given.element, wanted.element)) return false;
  return given.kind === wanted.kind;
}
