import type { StateChange, StoredOutput } from "../state/mod.ts";
import { isWhollyKnown, SENSITIVE, unknownAsNull, unmarkDeep, type Value } from "../values/mod.ts";

function stored(value: Value): StoredOutput {
  return { value: unmarkDeep(value), sensitive: (value.marks & SENSITIVE) !== 0 };
}

/**
 * The change that stores a root output, or none if its value is not known in full. If the output is sensitive,
 * `value` must be marked as a whole.
 */
export function outputChange(name: string, value: Value): StateChange[] {
  if (!isWhollyKnown(value)) return [];
  return [{ kind: "output", name, output: value.kind === "null" ? null : stored(value) }];
}

/**
 * The change of a stored output that a refresh cannot know because an object is gone. As in Terraform and OpenTofu,
 * the unknown parts become null, so that no reader of the state gets the old ones.
 */
export function staleOutputChange(name: string, value: Value): StateChange {
  return { kind: "output", name, output: stored(unknownAsNull(value)) };
}
