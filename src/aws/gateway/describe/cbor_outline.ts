/**
 * Takes CBOR arrays and maps (RFC 8949) apart and puts them together, without decoding what they hold. Decoding and
 * encoding again would turn the double 80.0 into an integer. Each string has one character for each byte.
 */
const [BYTES, TEXT, ARRAY, MAP, TAG] = [2, 3, 4, 5, 6];
const INDEFINITE = 31;
const BREAK = "\xff";

/** Where the item at `start` ends. `onChild` is given each item that an array or a map directly holds. */
function endOf(bytes: string, start: number, onChild?: (child: string) => void): number {
  if (start >= bytes.length) throw new Error("the CBOR data is cut off");
  const [major, info] = [bytes.charCodeAt(start) >> 5, bytes.charCodeAt(start) & 31];
  const isIndefinite = info === INDEFINITE;
  let end = start + 1;
  let count = info < 24 ? info : 0;
  if (info >= 24 && !isIndefinite) {
    for (let left = 2 ** (info - 24); left > 0; left--) count = count * 256 + bytes.charCodeAt(end++);
  }
  if (major === TAG) return endOf(bytes, end);
  if (major < BYTES || major > MAP) return end;
  if (major <= TEXT && !isIndefinite) return end + count;
  for (let left = major === MAP ? 2 * count : count; isIndefinite ? bytes[end] !== BREAK : left > 0; left--) {
    const childStart = end;
    end = endOf(bytes, childStart);
    onChild?.(bytes.slice(childStart, end));
  }
  return isIndefinite ? end + 1 : end;
}

function childrenOf(bytes: string, major: number): string[] {
  const children: string[] = [];
  const end = endOf(bytes, 0, (child) => children.push(child));
  if (bytes.charCodeAt(0) >> 5 !== major || end !== bytes.length) {
    throw new Error(`the data is not one whole CBOR ${major === MAP ? "map" : "array"}`);
  }
  return children;
}

export type CborEntry = readonly [key: string, value: string];

/** Throws unless `bytes` is one whole array. */
export function elementsOf(bytes: string): string[] {
  return childrenOf(bytes, ARRAY);
}

/** Throws unless `bytes` is one whole map. */
export function entriesOf(bytes: string): CborEntry[] {
  const children = childrenOf(bytes, MAP);
  return children.flatMap((key, index): CborEntry[] => index % 2 === 0 ? [[key, children[index + 1]!]] : []);
}

function container(major: number, children: readonly string[]): string {
  return String.fromCharCode(major << 5 | INDEFINITE) + children.join("") + BREAK;
}

export function arrayOf(elements: readonly string[]): string {
  return container(ARRAY, elements);
}

export function mapOf(entries: readonly CborEntry[]): string {
  return container(MAP, entries.flat());
}
