import { isIntegral, numToBigInt } from "./number.ts";
import { formatNum, numsEqual } from "./number_text.ts";
import { typesEqual } from "./type.ts";
import { isMapping, isSequence, type Value } from "./value.ts";

/** Whether type and content are the same. Marks do not count, and two unknowns of one type are identical. */
export function identical(a: Value, b: Value): boolean {
  return a === b || (sameContent(a, b) && typesEqual(a.type, b.type));
}

function sameContent(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind) return false;
  if (a.kind === "number" && b.kind === "number") return numsEqual(a.value, b.value);
  if (isSequence(a) && isSequence(b)) {
    if (a.items.length !== b.items.length) return false;
    if (a.items.every((item, i) => sameContent(item, b.items[i]!))) return true;
    // Elements that tie in a set's order stay as they were given, so equal sets may list them differently.
    return a.kind === "set" && contentKey(a) === contentKey(b);
  }
  if (isMapping(a) && isMapping(b)) {
    if (a.entries.size !== b.entries.size) return false;
    for (const [key, item] of a.entries) {
      const other = b.entries.get(key);
      if (other === undefined || !sameContent(item, other)) return false;
    }
    return true;
  }
  return "value" in a && "value" in b ? a.value === b.value : true;
}

/** A key for `Map` and `Set`. Two values of the same type have the same key if and only if they are identical. */
export function contentKey(value: Value): string {
  switch (value.kind) {
    case "null":
    case "unknown":
      return value.kind;
    case "string":
    case "bool":
      return JSON.stringify(value.value);
    case "number":
      return isIntegral(value.value) ? String(numToBigInt(value.value)) : formatNum(value.value);
    case "map":
    case "object":
      return `{${Array.from(value.entries, ([key, item]) => JSON.stringify(key) + contentKey(item)).join()}}`;
    default: {
      const keys = value.items.map(contentKey);
      return `[${(value.kind === "set" ? keys.sort() : keys).join()}]`;
    }
  }
}
