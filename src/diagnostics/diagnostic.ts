import { asLimitError } from "./limit_error.ts";
import type { SourceRange } from "./source.ts";

/** An error or a warning for a person: what went wrong, where, and what to do next. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail?: string;
  readonly range?: SourceRange;
  /** The resource instance or other object that was being worked on. */
  readonly address?: string;
  /** The argument that a provider blames, as attribute names and element keys. */
  readonly attributePath?: readonly (string | number)[];
  /** Set for a deprecated variable or output: whether the module concerned is the user's own, or downloaded. */
  readonly deprecation?: "local" | "downloaded";
  /** What the references in a failed assertion stood for, such as `var.size` and `is 3`. */
  readonly values?: readonly { readonly traversal: string; readonly statement: string }[];
}

/**
 * An exception that carries diagnostics for the user. Any exception that `diagnosticsOf` does not know is a fault
 * in holdfast or in the system.
 */
export class DiagnosticError extends Error {
  override readonly name: string = "DiagnosticError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[], options?: ErrorOptions) {
    const first = diagnostics.find(isError) ?? diagnostics[0];
    super([first?.summary, first?.detail].filter(Boolean).join(": "), options);
    this.diagnostics = diagnostics;
  }
}

/**
 * Ends a step that has no error of its own to report: an abort came before it, or something that it needs has
 * failed and has been reported.
 */
export class StepCancelled extends Error {
  override readonly name: string = "StepCancelled";
}

/**
 * An invalid value, found by code that does not know where the value came from. The message is a clause that the
 * caller puts into a sentence.
 */
export class InvalidValueError extends Error {}

export function error(summary: string, detail?: string, range?: SourceRange): Diagnostic {
  return { severity: "error", summary, detail, range };
}

export function warning(summary: string, detail?: string, range?: SourceRange): Diagnostic {
  return { severity: "warning", summary, detail, range };
}

/** Throws one error diagnostic. */
export function fail(summary: string, detail?: string, range?: SourceRange): never {
  throw new DiagnosticError([error(summary, detail, range)]);
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === "error";
}

/** Throws all of `diagnostics` if any is an error. */
export function throwIfErrors(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.some(isError)) throw new DiagnosticError(diagnostics);
}

export function messageOf(thrown: unknown): string {
  // Connecting to a host with several addresses fails with an error for each, and no message of its own.
  if (thrown instanceof AggregateError && !thrown.message) return thrown.errors.map(messageOf).join(", ");
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** The diagnostics for anything that was thrown, so that no stack trace reaches a user. */
export function diagnosticsOf(thrown: unknown): readonly Diagnostic[] {
  if (thrown instanceof DiagnosticError) return thrown.diagnostics;
  if (thrown instanceof StepCancelled) return [];
  if (thrown instanceof SuppressedError) {
    return [...diagnosticsOf(thrown.suppressed), ...diagnosticsOf(thrown.error)];
  }
  if (thrown instanceof InvalidValueError) {
    return [error("Invalid value", `A value cannot be used: ${thrown.message}.`)];
  }
  const limit = asLimitError(thrown);
  if (limit) return [error(limit.summary, limit.message, limit.range)];
  return [error("Unexpected failure", messageOf(thrown))];
}

/** Runs `step`. Diagnostics that it throws go to `into`, so that several mistakes are reported at once. */
export function collect<T>(into: Diagnostic[], step: () => T): T | undefined {
  try {
    return step();
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    for (const diagnostic of thrown.diagnostics) into.push(diagnostic);
    return undefined;
  }
}
