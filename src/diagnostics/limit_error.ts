import type { SourceRange } from "./source.ts";

/**
 * A value exceeded one of holdfast's own limits. This is not a `DiagnosticError`, so that `try()` and `can()` let
 * it through: Terraform would compute the value, and a fallback in its place would give another plan.
 */
export class LimitError extends Error {
  override readonly name: string = "LimitError";
  readonly summary: string;
  readonly range: SourceRange | undefined;

  constructor(summary: string, detail: string, range?: SourceRange) {
    super(detail);
    this.summary = summary;
    this.range = range;
  }
}

/** How V8 and Deno word a string, an array, a map or a buffer that is larger than they can hold. */
const TOO_LARGE =
  /Invalid (string|array|typed array) length|maximum size exceeded|allocation failed|string (longer|too long)/i;

/** `thrown` as a `LimitError`, if it is one or if it says that a limit of the JavaScript engine was reached. */
export function asLimitError(thrown: unknown): LimitError | undefined {
  if (thrown instanceof LimitError) return thrown;
  if (!(thrown instanceof RangeError || thrown instanceof TypeError)) return undefined;
  if (thrown.message.includes("call stack")) {
    return new LimitError("Nested too deeply", "A value has more levels than holdfast can walk. Flatten it.");
  }
  if (!TOO_LARGE.test(thrown.message)) return undefined;
  return new LimitError("Value too large", "A value is larger than holdfast can hold. Make it smaller.");
}

/** Returns the error to rethrow. A `LimitError` that has no source range gets `range`. */
export function withLimitAt(thrown: unknown, range: SourceRange): unknown {
  const limit = asLimitError(thrown);
  return limit && !limit.range ? new LimitError(limit.summary, limit.message, range) : thrown;
}
