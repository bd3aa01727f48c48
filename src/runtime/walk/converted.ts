import { fail, type SourceRange } from "../../diagnostics/mod.ts";
import { convertToConstraint, type TypeConstraint } from "../../lang/mod.ts";
import { ConversionError, convert, deepMarks, formatPath, type Type, type Value } from "../../values/mod.ts";

/** Converts `value`, or fails with `summary` and the reason. */
export function converted(
  value: Value,
  to: Type | TypeConstraint,
  summary: string,
  range?: SourceRange,
): Value {
  try {
    return "kind" in to ? convert(value, to) : convertToConstraint(value, to);
  } catch (thrown) {
    if (!(thrown instanceof ConversionError)) throw thrown;
    // The keys of a sensitive map are as secret as its values.
    const where = thrown.path.length > 0 && deepMarks(value) === 0 ? ` at ${formatPath(thrown.path)}` : "";
    return fail(summary, `The value does not have the right type${where}: ${thrown.message}.`, range);
  }
}
