/** Checks that a value can be stored in a state. Callers check early, while the value's block can still fail. */
import { depthOf, MAX_STORED_BYTES, MAX_STORED_DIGITS, MAX_VALUE_DEPTH } from "./limits.ts";
import { bitLength, isInfinite, type Num } from "./number.ts";
import { isCollectionType, memberTypes, type Type } from "./type.ts";
import { isMapping, isSequence, type Value } from "./value.ts";

// deno-lint-ignore no-control-regex -- JSON escapes control characters
const NOT_ONE_BYTE = /[\x00-\x1f"\\<>&\x80-\uffff]/;

/** The size of a string as JSON, with its quotes and escapes. */
function stringBytes(text: string): number {
  if (!NOT_ONE_BYTE.test(text)) return text.length + 2;
  let bytes = Buffer.byteLength(text) + 2;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22 || code === 0x5c || code === 0x0a || code === 0x0d || code === 0x09) bytes += 1;
    else if (code < 0x20 || code === 0x3c || code === 0x3e || code === 0x26) bytes += 5;
    else if (code === 0x2028 || code === 0x2029) bytes += 3;
  }
  return bytes;
}

/** About how many digits lie between the point and the far end of a finite number. */
function digitsOf(n: Num): number {
  if (typeof n === "number") return String(n).length;
  const bits = bitLength(n.mantissa);
  return Math.ceil(Math.max(bits + n.exponent, -n.exponent) * Math.log10(2));
}

const typeSizes = new WeakMap<Type, number>();

/**
 * The size of a type as JSON. It is cached, because a type can share one member so many times that a full walk
 * would never end.
 */
function typeBytes(type: Type): number {
  if (type.kind !== "object" && type.kind !== "tuple" && !isCollectionType(type)) return type.kind.length + 3;
  let bytes = typeSizes.get(type);
  if (bytes === undefined) {
    bytes = type.kind.length + 8;
    for (const member of memberTypes(type)) bytes += typeBytes(member);
    if (type.kind === "object") { for (const name of type.attributes.keys()) bytes += stringBytes(name) + 1; }
    typeSizes.set(type, bytes);
  }
  return bytes;
}

function memberType(container: Type, key: string | number, member: Value): Type {
  if (isCollectionType(container)) return container.element;
  const declared = container.kind === "object"
    ? container.attributes.get(key as string)
    : container.kind === "tuple"
    ? container.elements[key as number]
    : undefined;
  return declared ?? member.type;
}

/**
 * Why `value` cannot be stored as `type`, as a clause that shows nothing of the value; undefined if it can. Parts
 * that are still unknown are skipped.
 */
export function storageProblem(
  value: Value,
  type: Type,
  maxBytes: number = MAX_STORED_BYTES,
): string | undefined {
  // The object that a schema describes adds one level around its arguments.
  if (depthOf(value) > MAX_VALUE_DEPTH + (type.kind === "dynamic" ? 0 : 1)) {
    return `it is nested more than ${MAX_VALUE_DEPTH} levels deep`;
  }
  let bytes = 0;
  const visit = (part: Value, declared: Type): string | undefined => {
    if (declared.kind === "dynamic") {
      declared = part.type;
      bytes += typeBytes(declared);
    }
    if (part.kind === "number") {
      if (isInfinite(part.value)) return "it holds an infinite number, as a division by zero gives";
      const digits = digitsOf(part.value);
      if (digits > MAX_STORED_DIGITS) return `it holds a number of more than ${MAX_STORED_DIGITS} digits`;
      bytes += digits + 1;
    } else bytes += part.kind === "string" ? stringBytes(part.value) + 1 : 5;
    if (bytes > maxBytes) return `it takes more than ${maxBytes / 2 ** 20} MiB as JSON`;
    for (
      const [key, member] of isSequence(part) ? part.items.entries() : isMapping(part) ? part.entries : []
    ) {
      if (typeof key === "string") bytes += stringBytes(key) + 1;
      const problem = visit(member, memberType(declared, key, member));
      if (problem !== undefined) return problem;
    }
    return undefined;
  };
  return visit(value, type);
}
