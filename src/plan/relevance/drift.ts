import { formatInstance } from "../../addresses/mod.ts";
import {
  isMapping,
  isSequence,
  isSingle,
  type NestedBlockSchema,
  objectValue,
  type Path,
  stepKey,
  tupleValue,
  type Value,
  withMarks,
} from "../../values/mod.ts";
import type { ResourceChange } from "../model.ts";
import { type PlanInContext, relevantAttributes } from "./attributes.ts";

/** The schema of a value that is one or more blocks, or objects of nested attributes. */
type Shape = Pick<NestedBlockSchema, "nesting" | "block"> | undefined;

function shapeBelow(shape: Shape, key: string): Shape {
  if (shape === undefined) return undefined;
  const { nesting, block } = shape;
  if (!isSingle(nesting)) return { nesting: "single", block };
  return block.blocks.get(key) ?? block.attributes.get(key)?.nested;
}

function pathsBelow(paths: readonly Path[], key: string): Path[] {
  return paths.filter(([step]) => stepKey(step!) === key).map((path) => path.slice(1));
}

/**
 * `before`, with what `after` holds at `paths`. A path into a set stands for all of it, and so does one into a list
 * whose items have no schema.
 */
function changedOnlyAt(
  paths: readonly Path[],
  shape: Shape,
  before?: Value,
  after?: Value,
): Value | undefined {
  if (paths.length === 0) return before;
  if (paths.some((path) => path.length === 0)) return after;
  if (shape?.nesting === "list" && after && isSequence(after)) {
    const old = before && isSequence(before) ? before.items : [];
    const items = Array.from({ length: Math.max(old.length, after.items.length) }, (_, index) => {
      const key = String(index);
      return changedOnlyAt(pathsBelow(paths, key), shapeBelow(shape, key), old[index], after.items[index]) ??
        [];
    });
    return withMarks(tupleValue(items.flat()), after.marks);
  }
  const mappings = [before, after].flatMap((side) => side && isMapping(side) ? [side] : []);
  if (mappings.length === 0) return after;
  const entries = new Map<string, Value>();
  for (const key of new Set(mappings.flatMap((side) => [...side.entries.keys()]))) {
    const [old, next] = [before, after].map((side) =>
      side && isMapping(side) ? side.entries.get(key) : undefined
    );
    const entry = changedOnlyAt(pathsBelow(paths, key), shapeBelow(shape, key), old, next);
    if (entry) entries.set(key, entry);
  }
  return withMarks(objectValue(entries), (after ?? before)!.marks);
}

/**
 * The drift that may have led to the plan's changes. In each `after`, the attributes that no change refers to
 * are as they were before, so that they do not show as changed.
 */
export function relevantDrift(context: PlanInContext): ResourceChange[] {
  const byResource = Map.groupBy(relevantAttributes(context), ({ resource }) => resource);
  return context.plan.drift.flatMap((drift) => {
    const paths = byResource.get(formatInstance(drift.address))?.map(({ path }) => path);
    if (!paths) return [];
    const block = context.schemas(drift.provider.provider, drift.address.mode, drift.address.type)?.block;
    const shape: Shape = block && { nesting: "single", block };
    return [{ ...drift, after: changedOnlyAt(paths, shape, drift.before, drift.after)! }];
  });
}
