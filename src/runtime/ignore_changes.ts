/** Implements `lifecycle.ignore_changes`. */
import type { Resource } from "../config/mod.ts";
import type { TraversalStep } from "../hcl/mod.ts";
import {
  type BlockSchema,
  formatNum,
  identical,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  nullValue,
  objectValue,
  type Path,
  pathsWithMark,
  SENSITIVE,
  setValue,
  tupleValue,
  typesEqual,
  type Value,
  valueAtPath,
} from "../values/mod.ts";
import { followPath } from "./lifecycle_path.ts";

function keyOf(step: TraversalStep | Path[number]): string | undefined {
  if (step.kind === "attribute") return step.name;
  return step.key.kind === "string"
    ? step.key.value
    : step.key.kind === "number"
    ? formatNum(step.key.value)
    : undefined;
}

function withItems(like: Value, items: readonly Value[]): Value {
  const element = items[0]?.type;
  if (element === undefined) return like;
  if (like.kind === "tuple" || !items.every((item) => typesEqual(item.type, element))) {
    return tupleValue(items);
  }
  return like.kind === "set" ? setValue(element, items) : listValue(element, items);
}

function withEntries(like: Value, entries: ReadonlyMap<string, Value>): Value {
  if (like.type.kind !== "map") return objectValue(entries);
  const element = entries.values().next().value?.type ?? like.type.element;
  return entries.values().every((entry) => typesEqual(entry.type, element))
    ? mapValue(element, entries)
    : objectValue(entries);
}

function isNestedBlock(block: BlockSchema | undefined, [step, ...rest]: readonly TraversalStep[]): boolean {
  if (block === undefined || step === undefined) return block !== undefined;
  return isNestedBlock(step.kind === "attribute" ? block.blocks.get(step.name)?.block : block, rest);
}

/**
 * The paths that `ignore_changes` ignores in this configuration. Terraform and OpenTofu take a last step in quotes
 * for a map's key. If it follows anything but a map, they ignore all of that: `pool["size"]` ignores `pool`.
 */
export function ignoredPaths(
  written: Resource["ignoreChanges"],
  block: BlockSchema,
  config: Value,
): Resource["ignoreChanges"] {
  return written === "all" ? written : written.map((steps) => {
    const last = steps.at(-1);
    if (last?.kind !== "index" || last.key.kind !== "string") return steps;
    const parent = steps.slice(0, -1);
    const kind = followPath(config, parent).value?.type.kind;
    // Both refuse `pool[0]["size"]` on a nested block, so there it can mean what it says.
    const isExact = kind === undefined || kind === "map" ||
      (kind === "object" && isNestedBlock(block, parent));
    return isExact ? steps : parent;
  });
}

/** Gives an ignored map key its prior value, or removes the key if the prior map lacked it. */
function keepMapKey(value: Value, prior: Value, key: string): Value {
  if (value.kind === "unknown") return value;
  const entries = new Map(isMapping(value) ? value.entries : []);
  const earlier = isMapping(prior) ? prior.entries.get(key) : undefined;
  if (earlier === undefined) entries.delete(key);
  else entries.set(key, earlier);
  return entries.size === 0 && value.kind === "null" ? value : withEntries(value, entries);
}

/**
 * Returns `value` with the part at the given path taken from `prior`. A path that either of them lacks
 * changes nothing.
 */
function keep(value: Value, prior: Value, [step, ...rest]: readonly TraversalStep[]): Value {
  if (step === undefined) return prior;
  const key = keyOf(step);
  // As in Terraform and OpenTofu, `tags.name` ignores nothing: a map's key must be in brackets.
  if (key === undefined || (step.kind === "attribute" && value.type.kind === "map")) return value;
  if (value.type.kind === "map" && rest.length === 0) return keepMapKey(value, prior, key);
  if (isMapping(value) && isMapping(prior)) {
    const [now, earlier] = [value.entries.get(key), prior.entries.get(key)];
    if (now === undefined || earlier === undefined) return value;
    return withEntries(value, new Map(value.entries).set(key, keep(now, earlier, rest)));
  }
  if (!isSequence(value) || !isSequence(prior) || value.kind === "set") return value;
  const index = Number(key);
  const [now, earlier] = [value.items[index], prior.items[index]];
  return now && earlier ? withItems(value, value.items.with(index, keep(now, earlier, rest))) : value;
}

/** An object as a configuration could have written it: without what only the provider may set. */
function configurablePart(block: BlockSchema, object: Value): Value {
  if (object.kind !== "object") return object;
  return objectValue([...object.entries].map(([name, value]): [string, Value] => {
    const attribute = block.attributes.get(name);
    if (attribute?.computed && !attribute.optional) return [name, nullValue(value.type)];
    const nested = attribute?.nested ?? block.blocks.get(name);
    if (nested === undefined) return [name, value];
    const inner = (item: Value): Value => configurablePart(nested.block, item);
    if (isSequence(value)) return [name, withItems(value, value.items.map(inner))];
    if (nested.nesting !== "map" || !isMapping(value)) return [name, inner(value)];
    const entries = [...value.entries].map(([key, item]): [string, Value] => [key, inner(item)]);
    return [name, withEntries(value, new Map(entries))];
  }));
}

/** Resets the ignored parts of an unmarked planned object to their prior values. */
export function keepIgnored(ignored: Resource["ignoreChanges"], prior: Value, value: Value): Value {
  if (prior.kind === "null") return value;
  return ignored === "all" ? prior : ignored.reduce((result, steps) => keep(result, prior, steps), value);
}

/**
 * Rewrites an unmarked configuration so that it asks for no change to the ignored parts. A path also keeps what only
 * the provider may set, as in Terraform and OpenTofu: a provider then plans that value, and not an unknown one.
 */
export function ignoreInConfig(
  ignored: Resource["ignoreChanges"],
  block: BlockSchema,
  prior: Value,
  config: Value,
): Value {
  return keepIgnored(ignored, ignored === "all" ? configurablePart(block, prior) : prior, config);
}

/** The sensitive paths of a planned object. An ignored part is as secret as it was, whatever is configured now. */
export function sensitiveAfterIgnoring(
  ignored: Resource["ignoreChanges"],
  prior: Value,
  config: Value,
  planned: Value,
): Path[] {
  const configured = pathsWithMark(config, SENSITIVE);
  if (prior.kind === "null" || (ignored !== "all" && ignored.length === 0)) return configured;
  const isWithin = (path: Path, steps: readonly TraversalStep[]): boolean =>
    steps.length <= path.length && steps.every((step, index) => keyOf(step) === keyOf(path[index]!));
  const isIgnored = (path: Path): boolean =>
    ignored === "all" || ignored.some((steps) => isWithin(path, steps));
  const holdsIgnored = (path: Path): boolean =>
    ignored !== "all" && ignored.some((steps) => isWithin(path, steps.slice(0, path.length)));
  const kept = pathsWithMark(prior, SENSITIVE).filter((path) => isIgnored(path) || holdsIgnored(path));
  // An ignored path that finds nothing in the prior object lets the configured value through.
  const isNew = (path: Path): boolean => {
    const [earlier, now] = [valueAtPath(prior, path), valueAtPath(planned, path)];
    return now !== undefined && (earlier === undefined || !identical(earlier, now));
  };
  return [...configured.filter((path) => !isIgnored(path) || isNew(path)), ...kept];
}
