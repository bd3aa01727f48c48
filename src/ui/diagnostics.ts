import { type Diagnostic, formatRange, isError, positionAt, type SourceRange } from "../diagnostics/mod.ts";
import type { Style } from "./style.ts";
import { counted, printable, printableLine, printableMessage, wrap } from "../wording/mod.ts";
import { maskUrlSecrets } from "./url_secrets.ts";

/** What the user can choose about the text of warnings and errors. */
export interface DiagnosticSettings {
  /** Warnings show only their summary and place. */
  readonly compactWarnings?: boolean;
  /** Whether warnings about the configuration that have one summary are shown once. By default they are. */
  readonly consolidateWarnings?: boolean;
  /** The same for errors. By default they are not. */
  readonly consolidateErrors?: boolean;
  /** The modules in which deprecated variables and outputs are warned about. By default `all`. */
  readonly deprecations?: "all" | "local" | "none";
}

export interface DiagnosticOptions extends DiagnosticSettings {
  readonly style: Style;
  /** Where to wrap prose. Unset for a pipe, so that a message can be searched for. */
  readonly columns?: number;
}

const MAX_SNIPPET_LINES = 4;
const SNIPPET_REACH_CHARACTERS = 120;
const MAX_NAMED_ADDRESSES = 5;

function shownSource(text: string): string {
  return printable(text.replaceAll("\t", "  ").replaceAll("\r", ""));
}

/** One line of source, cut down to the surroundings of `from`..`to`, with carets below that part. */
function markedLine(number: number, text: string, from: number, to: number, style: Style): string {
  const start = Math.max(0, from - SNIPPET_REACH_CHARACTERS);
  const markEnd = Math.min(to, from + SNIPPET_REACH_CHARACTERS);
  const end = markEnd + SNIPPET_REACH_CHARACTERS;
  const gutter = `${String(number).padStart(4)}: `;
  const before = gutter + (start > 0 ? "..." : "") + shownSource(text.slice(start, from));
  const marked = shownSource(text.slice(from, markEnd));
  const after = shownSource(text.slice(markEnd, end)) + (end < text.length ? "..." : "");
  const carets = " ".repeat([...before].length) + style.bold("^".repeat(Math.max(1, [...marked].length)));
  return `${before}${marked}${after}\n${carets}`;
}

function snippet(range: SourceRange, style: Style): string[] {
  const { text, name } = range.file;
  const first = positionAt(range.file, range.start).line;
  const lines = [`  on ${printableLine(name)} line ${first}:`];
  let lineStart = range.start === 0 ? 0 : text.lastIndexOf("\n", range.start - 1) + 1;
  for (let count = 0; count === 0 || lineStart < range.end; count++) {
    if (count === MAX_SNIPPET_LINES) return [...lines, "      ..."];
    const found = text.indexOf("\n", lineStart);
    const line = maskUrlSecrets(text.slice(lineStart, found === -1 ? undefined : found));
    const from = count === 0 ? range.start - lineStart : line.length - line.trimStart().length;
    const to = Math.max(from, Math.min(line.length, range.end - lineStart));
    if (count === 0 || to > from) lines.push(markedLine(first + count, line, from, to, style));
    lineStart += line.length + 1;
  }
  return lines;
}

function heading(diagnostic: Diagnostic, style: Style): string {
  const label = isError(diagnostic) ? style.red("Error:") : style.yellow("Warning:");
  return style.bold(`${label} ${printableMessage(diagnostic.summary)}`);
}

function addressesOf(group: readonly Diagnostic[]): string | undefined {
  const addresses = [...new Set(group.flatMap(({ address }) => address ?? []))];
  const more = addresses.length - MAX_NAMED_ADDRESSES;
  if (addresses.length === 0) return undefined;
  return printableLine(addresses.slice(0, MAX_NAMED_ADDRESSES).join(", ")) +
    (more > 0 ? ` and ${more} more` : "");
}

function placeOf({ range, address }: Diagnostic): string | undefined {
  return range ? formatRange(range) : address;
}

/** The values of the first diagnostic. If the others have different ones, a last line says whose these are. */
function valueLines([first, ...others]: readonly Diagnostic[]): string[] {
  const linesOf = ({ values = [] }: Diagnostic): string[] =>
    values.map(({ traversal, statement }) => `${traversal} ${statement}`);
  const lines = linesOf(first!);
  const differ = lines.length > 0 && others.some((other) => String(linesOf(other)) !== String(lines));
  return [...lines, ...differ && first!.address ? [`(in ${first!.address})`] : []].map((line) =>
    printableLine(`      ${line}`)
  );
}

function renderGroup(group: readonly Diagnostic[], options: DiagnosticOptions): string {
  const { style, columns } = options;
  const first = group[0]!;
  if (options.compactWarnings && !isError(first)) {
    const place = placeOf(first);
    const more = group.length > 1 ? ` (and ${group.length - 1} more)` : "";
    return `${heading(first, style)}${place ? ` at ${printableLine(place)}` : ""}${more}\n`;
  }
  // An error names all the instances that have it.
  const isNamed = (each: Diagnostic): boolean =>
    isError(first) ? identity(each) === identity(first) : each === first;
  const addresses = addressesOf(group.filter(isNamed));
  const where = [
    ...(addresses ? [`  with ${addresses}${first.range ? "," : ""}`] : []),
    ...(first.range ? snippet(first.range, style) : []),
    ...valueLines(group.filter(isNamed)),
  ];
  const detail = printableMessage(first.detail ?? "").trimEnd();
  const paragraphs = [heading(first, style), where.join("\n"), columns ? wrap(detail, columns) : detail];
  const similar = group.filter((each) => !isNamed(each));
  if (similar.length > 0) {
    const others = addressesOf(similar);
    paragraphs.push(
      `(and ${counted(similar.length, `more similar ${first.severity}`)}${others ? `: ${others}` : ""})`,
    );
  }
  return `\n${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function identity({ severity, summary, detail, range }: Diagnostic): string {
  return JSON.stringify([severity, summary, detail, range?.file.name, range?.start]);
}

/**
 * Diagnostics with the same key are shown as one. Those about the configuration that are consolidated need only
 * the same summary; all others must be identical.
 */
function groupingKey(diagnostic: Diagnostic, settings: DiagnosticSettings): string {
  const { severity, summary, range } = diagnostic;
  const { consolidateWarnings = true, consolidateErrors = false } = settings;
  const isConsolidated = isError(diagnostic) ? consolidateErrors : consolidateWarnings;
  return isConsolidated && range ? `${severity} ${summary}` : identity(diagnostic);
}

export function isShown({ deprecation }: Diagnostic, { deprecations = "all" }: DiagnosticSettings): boolean {
  return deprecation === undefined || deprecations === "all" || deprecation === deprecations;
}

/** Warnings first, then errors in their order, without repetitions. */
export function distinctDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = [...new Map(diagnostics.map((each) => [identity(each) + each.address, each])).values()];
  return [...distinct.filter((each) => !isError(each)), ...distinct.filter(isError)];
}

/** Renders diagnostics for a person. Similar ones are shown once. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], options: DiagnosticOptions): string {
  const shown = distinctDiagnostics(diagnostics).filter((each) => isShown(each, options));
  const groups = Map.groupBy(shown, (each) => groupingKey(each, options));
  return [...groups.values()].map((group) => renderGroup(group, options)).join("");
}
