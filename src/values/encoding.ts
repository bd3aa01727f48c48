/** What the JSON and MessagePack codecs share: both walk a value beside the type that it is written as. */
import { ConversionError } from "./conversion_error.ts";
import { convert } from "./convert.ts";
import { isCollectionType, type Type } from "./type.ts";
import type { Value } from "./value.ts";

/** Converts `value` if its outermost level does not have the shape of `type`. */
export function fitOutermost(value: Value, type: Type): Value {
  if (value.kind === "null" || value.kind === "unknown" || value.type === type) return value;
  const fits = value.kind === type.kind &&
    (value.kind !== "object" || type.kind !== "object" || value.entries.size === type.attributes.size) &&
    (value.kind !== "tuple" || type.kind !== "tuple" || value.items.length === type.elements.length);
  return fits ? value : convert(value, type);
}

/** The type of the member `key` of `container`. Throws a `ConversionError` if it has no such member. */
export function memberConstraint(container: Type, key: string | number): Type {
  const member = container.kind === "object"
    ? container.attributes.get(key as string)
    : container.kind === "tuple"
    ? container.elements[key as number]
    : isCollectionType(container)
    ? container.element
    : undefined;
  if (member === undefined) throw new ConversionError("no such attribute is expected here");
  return member;
}
