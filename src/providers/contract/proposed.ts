import {
  type BlockSchema,
  contentKey,
  emptyObject,
  identical,
  isSequence,
  isSingle,
  nullValue,
  unknownValue,
  type Value,
} from "../../values/mod.ts";
import { isAbsentOrUnknown, mapParts, type Nested, partOf, partsOf } from "./nesting.ts";

/**
 * The proposed new state, from which a provider starts planning. It is the configuration, with the prior values
 * of the computed attributes that the configuration leaves unset.
 */
export function proposedNew(block: BlockSchema, prior: Value, config: Value): Value {
  if (config.kind === "null") return config;
  return mapParts(withUnknownParts(block, config), (configured, key) => {
    const before = partOf(prior, key, configured.type);
    const attribute = block.attributes.get(String(key));
    if (attribute?.computed && configured.kind === "null") {
      const removed = attribute.optional && attribute.nested && wasConfigured(attribute.nested, before);
      return removed ? configured : before;
    }
    const nested = attribute ? attribute.nested : block.blocks.get(String(key));
    return nested ? proposedNested(nested, before, configured) : configured;
  });
}

/**
 * The planned value of a data source that cannot be read until apply. Every attribute that it may compute is
 * unknown. As in Terraform and OpenTofu, those inside a set stay null, so that its length and order stay known.
 */
export function plannedDataObject(block: BlockSchema, config: Value): Value {
  return proposedNew(block, unknownValue(), config);
}

/** Turns an unknown object into one whose attributes are unknown, so that a provider can plan each of them. */
function withUnknownParts(block: BlockSchema, object: Value): Value {
  return object.kind === "unknown" ? mapParts(emptyObject(block), ({ type }) => unknownValue(type)) : object;
}

function proposedNested(nested: Nested, prior: Value, config: Value): Value {
  if (isAbsentOrUnknown(config)) return config;
  if (isSingle(nested.nesting)) return proposedNew(nested.block, prior, config);
  if (nested.nesting === "set" && isSequence(config)) {
    const matches = matchSet(nested.block, isSequence(prior) ? prior.items : [], config.items);
    return mapParts(config, (item) => matches.get(item) ?? proposedNew(nested.block, nullValue(), item));
  }
  return mapParts(config, (item, key) => {
    const before = partOf(prior, key);
    const isAppended = nested.nesting === "list" && before.kind === "null";
    return isAppended ? item : proposedNew(nested.block, before, item);
  });
}

/** Whether `value` holds something that only a configuration can have put there. */
function wasConfigured(nested: Nested, value: Value): boolean {
  const objects = isSingle(nested.nesting) ? [value] : partsOf(value).map(([, item]) => item);
  return objects.some((object) =>
    !isAbsentOrUnknown(object) && [...nested.block.attributes].some(([name, attribute]) => {
      const part = partOf(object, name);
      if (part.kind === "null") return false;
      return !attribute.computed || (attribute.nested !== undefined && wasConfigured(attribute.nested, part));
    })
  );
}

/**
 * Pairs configured elements of a set with prior ones. Elements have no position or key, so a pair is one
 * that differs only in computed attributes which the configuration leaves unset.
 */
function matchSet(block: BlockSchema, prior: readonly Value[], config: readonly Value[]): Map<Value, Value> {
  const candidates = Map.groupBy(prior, (item) => fingerprint(block, item));
  const claims = new Map<Value, Value>();
  // An element that fits several prior ones gives up its match to an element that fits no other. Otherwise the
  // two would merge into one.
  const claim = (item: Value, tried: Set<Value>): boolean => {
    const group = candidates.get(fingerprint(block, item)) ?? [];
    const fits = (before: Value): boolean => identical(proposedNew(block, before, item), before);
    const found = group.find((before) => !claims.has(before) && fits(before)) ?? group.find((before) => {
      const rival = claims.get(before);
      return rival && !tried.has(before) && fits(before) && claim(rival, tried.add(before));
    });
    if (found) claims.set(found, item);
    return found !== undefined;
  };
  for (const item of config) claim(item, new Set());
  return new Map([...claims].map(([before, item]) => [item, before]));
}

/**
 * A key that is equal for any two elements that can pair up, so that a large set is not compared all against all.
 */
function fingerprint(block: BlockSchema, object: Value): string {
  let text = "";
  for (const [name, attribute] of block.attributes) {
    if (!attribute.computed && !attribute.nested) text += `${contentKey(partOf(object, name))};`;
  }
  return text;
}
