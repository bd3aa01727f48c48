/**
 * Writes values as HCL. The layout matches that of Terraform and OpenTofu byte for byte, because the text ends
 * up in resources, where any difference would be planned as a change.
 */
import { quote } from "../addresses/mod.ts";
import { formatNum, isMapping, isSequence, type Value } from "../values/mod.ts";
import { isIdentifier } from "./identifier.ts";

interface OutputLine {
  /** Set when the line starts with `key = `. */
  readonly key?: string;
  text: string;
  /** How many more brackets the line opens than it closes. */
  opens: number;
}

/** Writes a wholly known value as an HCL expression. */
export function formatExpression(value: Value): string {
  const first: OutputLine = { text: "", opens: 0 };
  const lines = [first];
  write(value, first, lines);
  return layOut(lines).join("\n");
}

/** Writes `name = value` lines, as in a .tfvars file. */
export function formatArguments(entries: ReadonlyMap<string, Value>): string {
  const lines: OutputLine[] = [];
  writeEntries(entries, lines);
  return layOut(lines).map((line) => `${line}\n`).join("");
}

/** Continues `line` with `value`, and returns the line that the value ends on. */
function write(value: Value, line: OutputLine, lines: OutputLine[]): OutputLine {
  if (isSequence(value)) {
    append(line, "[", 1);
    for (const [index, item] of value.items.entries()) {
      line = write(item, append(line, index ? ", " : ""), lines);
    }
    return append(line, "]", -1);
  }
  if (!isMapping(value)) return append(line, literal(value));
  if (value.entries.size === 0) return append(line, "{}");
  append(line, "{", 1);
  writeEntries(value.entries, lines);
  const last: OutputLine = { text: "}", opens: -1 };
  lines.push(last);
  return last;
}

function writeEntries(entries: ReadonlyMap<string, Value>, lines: OutputLine[]): void {
  for (const [key, value] of entries) {
    const line: OutputLine = { key: isIdentifier(key) ? key : quote(key), text: "", opens: 0 };
    lines.push(line);
    write(value, line, lines);
  }
}

function append(line: OutputLine, text: string, opens: number = 0): OutputLine {
  line.text += text;
  line.opens += opens;
  return line;
}

function literal(value: Value): string {
  if (value.kind === "string") return quote(value.value);
  if (value.kind === "number") return formatNum(value.value);
  return value.kind === "bool" ? String(value.value) : "null";
}

/** Indents one level for each line that leaves brackets open, however many it leaves. */
function layOut(lines: readonly OutputLine[]): string[] {
  const paddings = alignKeys(lines);
  const levels: number[] = [];
  return lines.map((line) => {
    for (let closes = -line.opens; closes > 0 && levels.length > 0;) {
      const open = levels.pop() ?? 0;
      if (open > closes) levels.push(open - closes);
      closes -= open;
    }
    const indent = "  ".repeat(levels.length);
    if (line.opens > 0) levels.push(line.opens);
    const key = line.key === undefined ? "" : `${line.key}${" ".repeat(paddings.get(line) ?? 0)} = `;
    return indent + key + line.text;
  });
}

/** The spaces that line up the equals signs in each run of one-line assignments. */
function alignKeys(lines: readonly OutputLine[]): Map<OutputLine, number> {
  const segmenter = new Intl.Segmenter();
  const paddings = new Map<OutputLine, number>();
  let run: { line: OutputLine; width: number }[] = [];
  for (const line of [...lines, undefined]) {
    if (line?.key !== undefined && line.opens === 0) {
      run.push({ line, width: [...segmenter.segment(line.key)].length });
      continue;
    }
    const widest = run.reduce((most, { width }) => Math.max(most, width), 0);
    for (const { line, width } of run) paddings.set(line, widest - width);
    run = [];
  }
  return paddings;
}
