import { type Diagnostic, DiagnosticError, error, type SourceRange } from "../diagnostics/mod.ts";
import {
  ConversionError,
  convert,
  deepMarks,
  formatPath,
  type Marks,
  type Type,
  unknownValue,
  type Value,
} from "../values/mod.ts";
import type { Scope } from "./scope.ts";

/**
 * The state of one evaluation. It goes on after an error, with an unknown value in place of the part that failed.
 * That reports all errors at once, and it gives a type to a conditional's other branch even when that branch
 * fails.
 */
export interface Evaluation {
  readonly scope: Scope;
  readonly errors: Diagnostic[];
  /** What the `element` node of the innermost splat stands for. */
  readonly element?: Value;
}

/** Runs `step`, and throws the errors that it reports. */
export function orThrow<T>(step: (errors: Diagnostic[]) => T): T {
  const errors: Diagnostic[] = [];
  const result = step(errors);
  if (errors.length === 0) return result;
  // A loop repeats one mistake for each of its elements.
  const distinct = new Map<string, Diagnostic>();
  for (const one of errors) distinct.set(`${one.range?.file.name}:${one.range?.start}:${one.summary}`, one);
  throw new DiagnosticError([...distinct.values()]);
}

/** Records an error, and gives the value that stands in for the result. */
export function report(errors: Diagnostic[], summary: string, detail: string, range: SourceRange): Value {
  errors.push(error(summary, detail, range));
  return unknownValue();
}

/** Converts `value` to `type`, or returns a string that says why it cannot. */
export function tryConvert(value: Value, type: Type): Value | string {
  try {
    return convert(value, type);
  } catch (thrown) {
    if (!(thrown instanceof ConversionError)) throw thrown;
    // The keys of a sensitive map are as secret as its elements.
    if (thrown.path.length === 0 || deepMarks(value)) return thrown.message;
    return `at ${formatPath(thrown.path)}, ${thrown.message}`;
  }
}

/** Like `tryConvert`, but also refuses null. */
export function tryConvertPresent(value: Value, type: Type): Value | string {
  if (value.kind === "null") return `a ${type.kind} is required, but it is null`;
  return value.type.kind === type.kind ? value : tryConvert(value, type);
}

/**
 * If `marks` is not empty, hides the details of the errors from index `from` on. Elements taken out of a marked
 * collection carry no marks, so their errors could show a secret.
 */
export function withholdDetails(errors: Diagnostic[], from: number, marks: Marks): void {
  if (!marks) return;
  for (let at = from; at < errors.length; at++) {
    errors[at] = {
      ...errors[at]!,
      detail: "The details are withheld, because they may show a sensitive value.",
    };
  }
}
