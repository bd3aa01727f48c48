/** Builds collections whose type constraint may contain `any`. */
import { listValue, mappingOfType, mapValue, sequenceOfType, setValue, tupleValue } from "./construct.ts";
import { ConversionError } from "./conversion_error.ts";
import { sortedMap } from "./text.ts";
import { type CollectionType, hasDynamic, type TupleType, type Type, typesEqual } from "./type.ts";
import type { MappingValue, SequenceValue, Value } from "./value.ts";

/** The type that all `items` share, ignoring untyped ones. Returns `otherwise` if all are untyped. */
export function sharedType(items: Iterable<Value>, otherwise: Type): Type {
  let shared: Type | undefined;
  for (const { type } of items) {
    if (type.kind === "dynamic") continue;
    shared ??= type;
    if (!typesEqual(shared, type)) throw new ConversionError("all elements must have the same type");
  }
  return shared ?? otherwise;
}

/** Builds a sequence of items that each fit `constraint`. Their types replace any `any` in it. */
export function assembleSequence(constraint: CollectionType | TupleType, items: Value[]): SequenceValue {
  if (!hasDynamic(constraint)) return sequenceOfType(constraint, items);
  if (constraint.kind === "tuple") return tupleValue(items);
  return (constraint.kind === "set" ? setValue : listValue)(sharedType(items, constraint.element), items);
}

/** Builds a map of values that each fit `constraint`. Their types replace any `any` in it. */
export function assembleMap(constraint: CollectionType, entries: [string, Value][]): MappingValue {
  if (!hasDynamic(constraint)) return mappingOfType(constraint, sortedMap(entries));
  return mapValue(sharedType(entries.map(([, item]) => item), constraint.element), entries);
}
