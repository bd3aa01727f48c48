/** Turns the diagnostics of providers into holdfast's own, with source ranges and without secrets. */
import { type Diagnostic, DiagnosticError, error, isError, type SourceRange } from "../../diagnostics/mod.ts";
import type { Body } from "../../hcl/mod.ts";
import { rangeOfPath } from "../../lang/mod.ts";
import { ProviderFailure, type Reply } from "../../providers/mod.ts";
import { type BlockSchema, schemaSensitivePaths, tupleValue, type Value } from "../../values/mod.ts";
import { withSensitive } from "../stored_object.ts";
import { secretBlanker } from "./secrets.ts";
import { type Walk, warn } from "./walk.ts";

/** The resource or provider block that a provider's diagnostics are about. */
export interface DiagnosticSubject {
  readonly name: string;
  readonly block: BlockSchema;
  /** Absent for an object that is no longer configured. */
  readonly source?: { readonly body: Body; readonly range: SourceRange };
}

/** Providers quote the values that they refuse, so the secrets in the objects that were `sent` are blanked. */
function blankerOf({ block }: DiagnosticSubject, sent: readonly Value[]): (text: string) => string {
  return secretBlanker(
    tupleValue(sent.map((value) => withSensitive(value, schemaSensitivePaths(block, value)))),
  );
}

/**
 * Returns what a call threw, with the secrets of the `sent` values blanked. An error that quotes none is
 * returned as it is.
 */
export function blankedFailure(subject: DiagnosticSubject, thrown: unknown, ...sent: Value[]): unknown {
  if (!(thrown instanceof ProviderFailure)) return thrown;
  const blank = blankerOf(subject, sent);
  const { summary, detail = "" } = thrown.diagnostics[0]!;
  if (blank(summary) === summary && blank(detail) === detail) return thrown;
  return new ProviderFailure(blank(summary), blank(detail), thrown);
}

/** Points a provider's diagnostics at the configuration, reports the warnings and returns the errors. */
export function errorsIn(
  walk: Walk,
  subject: DiagnosticSubject,
  reply: Reply,
  ...sent: Value[]
): Diagnostic[] {
  if (reply.diagnostics.length === 0) return [];
  const { name, block, source } = subject;
  const blank = blankerOf(subject, sent);
  const located = reply.diagnostics.map((diagnostic): Diagnostic => ({
    ...diagnostic,
    summary: blank(diagnostic.summary),
    detail: diagnostic.detail && blank(diagnostic.detail),
    address: name,
    range: source && (rangeOfPath(source.body, block, [...diagnostic.attributePath ?? []]) ?? source.range),
  }));
  for (const diagnostic of located) if (!isError(diagnostic)) warn(walk, diagnostic);
  return located.filter(isError);
}

/** Returns `reply`, or throws its errors. */
export function accept<T extends Reply>(
  walk: Walk,
  subject: DiagnosticSubject,
  reply: T,
  ...sent: Value[]
): T {
  const errors = errorsIn(walk, subject, reply, ...sent);
  if (errors.length > 0) throw new DiagnosticError(errors);
  return reply;
}

export function errorAbout(subject: DiagnosticSubject, summary: string, detail: string): Diagnostic {
  return { ...error(summary, detail, subject.source?.range), address: subject.name };
}

export function failAbout(subject: DiagnosticSubject, summary: string, detail: string): never {
  throw new DiagnosticError([errorAbout(subject, summary, detail)]);
}

/** The error for a provider that broke the rules of the protocol. */
export function providerFault(
  subject: DiagnosticSubject,
  summary: string,
  problems: readonly string[],
): Diagnostic {
  const list = problems.map((problem) => `  - ${problem}`).join("\n");
  return errorAbout(
    subject,
    summary,
    `For ${subject.name}:\n${list}\n\nThis is a fault in the provider. Please report it there.`,
  );
}
