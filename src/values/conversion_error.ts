import { InvalidValueError } from "../diagnostics/mod.ts";
import { numberValue, stringValue } from "./construct.ts";
import type { Type } from "./type.ts";
import type { Path, PathStep } from "./value.ts";

/** A value does not fit a type. The message never shows the value, which may be secret. */
export class ConversionError extends InvalidValueError {
  override readonly name: string = "ConversionError";
  /** The part of the value that is at fault. */
  readonly path: Path;

  constructor(message: string, path: Path = []) {
    super(message);
    this.path = path;
  }
}

export function stepInto(container: Type, key: string | number): PathStep {
  if (typeof key === "number") return { kind: "index", key: numberValue(key) };
  return container.kind === "object"
    ? { kind: "attribute", name: key }
    : { kind: "index", key: stringValue(key) };
}

/**
 * Returns the error to rethrow when a member of a container fails, with the member's key added to its path. Paths
 * are built this way so that a successful conversion pays nothing for them.
 */
export function errorInMember(thrown: unknown, container: Type, key: string | number): unknown {
  if (!(thrown instanceof ConversionError)) return thrown;
  return new ConversionError(thrown.message, [stepInto(container, key), ...thrown.path]);
}
