import type { SourceRange } from "../diagnostics/mod.ts";
import type { Expression } from "../hcl/mod.ts";
import {
  isSequence,
  limitStringLength,
  STRING,
  stringValue,
  unknownValue,
  type Value,
  withMarks,
} from "../values/mod.ts";
import { valueOf } from "./evaluate.ts";
import { type Evaluation, report, tryConvertPresent } from "./evaluation.ts";

/** The known prefix of an unknown string is sent to providers with that string, so it is kept short. */
const MAX_PREFIX_LENGTH: number = 128;
/** Characters that no following character can merge with. */
const DELIMITER_AT_END: RegExp = /[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/;

/** The longest prefix of `text` that Unicode normalisation leaves unchanged, whatever text follows it. */
export function stablePrefix(text: string): string {
  const prefix = text.normalize("NFC").slice(0, MAX_PREFIX_LENGTH);
  if (DELIMITER_AT_END.test(prefix)) return prefix;
  if (/^[ -~]*$/.test(prefix)) return prefix.slice(0, -1);
  const whole = prefix.isWellFormed() ? prefix : prefix.slice(0, -1);
  return whole.slice(0, new Intl.Segmenter().segment(whole).containing(whole.length - 1)?.index);
}

function asText(value: Value, range: SourceRange, evaluation: Evaluation): Value {
  if (value.kind === "string" || value.kind === "unknown") return value;
  const text = tryConvertPresent(value, STRING);
  if (typeof text !== "string") return text;
  const advice = value.kind === "null" ? "Give a fallback with coalesce()" : "Use join() or jsonencode()";
  const detail = `This value cannot be put in a string: ${text}. ${advice}.`;
  return report(evaluation.errors, "Invalid template interpolation value", detail, range);
}

export function evaluateTemplate(parts: readonly Expression[], evaluation: Evaluation): Value {
  let text = "";
  let marks = 0;
  let known = true;
  for (const part of parts) {
    const value = asText(valueOf(part, evaluation), part.range, evaluation);
    marks |= value.marks;
    if (value.kind !== "string") known = false;
    else if (known) {
      limitStringLength(text.length + value.value.length, part.range);
      text += value.value;
    }
  }
  if (known) return withMarks(stringValue(text), marks);
  const prefix = stablePrefix(text);
  return withMarks(unknownValue(STRING, prefix ? { notNull: true, prefix } : { notNull: true }), marks);
}

/** The results of a template's `for`, one after the other. */
export function evaluateJoin(tuple: Expression, evaluation: Evaluation): Value {
  const parts = valueOf(tuple, evaluation);
  if (!isSequence(parts)) return withMarks(unknownValue(STRING), parts.marks);
  let text = "";
  let marks = parts.marks;
  let known = true;
  for (const part of parts.items) {
    marks |= part.marks;
    if (part.kind === "string") {
      limitStringLength(text.length + part.value.length, tuple.range);
      text += part.value;
    } else known = false;
  }
  return withMarks(known ? stringValue(text) : unknownValue(STRING), marks);
}
