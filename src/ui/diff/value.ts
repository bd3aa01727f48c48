import { type Path, SENSITIVE } from "../../values/mod.ts";
import { printableLines, quotedValue } from "../../wording/mod.ts";
import { alignByContent, alignByIndex, alignSequences, alignSets, type Pair } from "./align.ts";
import {
  contentOf,
  type EditKind,
  editOf,
  entriesAt,
  holdsMarks,
  isConcealed,
  itemsOf,
  keysOf,
} from "./edit.ts";
import { below, type DiffContext, enclose, hiddenRows, replacementNote, row } from "./layout.ts";
import { decodedJson, type ShownValue } from "./shown.ts";

/** Shown even when unchanged, since they tell a reader which object this is. */
const IDENTIFYING: ReadonlySet<string> = new Set(["id", "name", "tags"]);
const MAX_JSON_DEPTH = 64;
const ENCODER: TextEncoder = new TextEncoder();

type Shape = "scalar" | "lines" | "json" | "sequence" | "mapping";

function shapeOf(value: ShownValue, context: DiffContext): Shape {
  if ("items" in value) return "sequence";
  if ("entries" in value) return "mapping";
  if (value.kind !== "string") return "scalar";
  if (context.depth < MAX_JSON_DEPTH && decodedJson(value)) return "json";
  return value.text.includes("\n") ? "lines" : "scalar";
}

function scalarText(value: ShownValue): string {
  if ("text" in value) return value.kind === "string" ? quotedValue(value.text) : value.text;
  if (value.kind === "write-only") return "(write-only attribute)";
  return value.kind === "unknown" ? "(known after apply)" : "null";
}

function concealedText({ before, after }: Pair<ShownValue>): string {
  return ((before?.marks ?? 0) | (after?.marks ?? 0)) & SENSITIVE ? "(sensitive value)" : "(ephemeral value)";
}

/** The comment that goes above a value or a block that becomes sensitive, or stops being so. */
export function sensitivityRows(
  { before, after }: Pair<ShownValue>,
  context: DiffContext,
  noun: "attribute value" | "block",
): string[] {
  if (!before || !after || (before.marks & SENSITIVE) === (after.marks & SENSITIVE)) return [];
  const warning = `${context.style.yellow("Warning")}: this ${noun} will`;
  const end = `after applying this change.${
    noun !== "block" && contentOf(before) === contentOf(after) ? " The value is unchanged." : ""
  }`;
  const lines = after.marks & SENSITIVE
    ? [`${warning} be marked as sensitive and will not`, `display in UI output ${end}`]
    : [`${warning} no longer be marked as sensitive`, end];
  return lines.map((line) => `${" ".repeat(4 * context.depth + 2)}# ${line}`);
}

function linesText({ before, after }: Pair<ShownValue>, context: DiffContext, suffix: string): string {
  const linesOf = (side: ShownValue | undefined): string[] => {
    if (side?.kind !== "string") return [];
    return (side.text.includes("\n") ? side.text.trim() : side.text).split("\n");
  };
  const rows: string[] = [];
  const add = (edit: EditKind, line: string | undefined): void => {
    if (line !== undefined) {
      rows.push(row(below(context), before && after ? edit : "keep", printableLines(line)[0]!));
    }
  };
  for (const line of alignSequences(linesOf(before), linesOf(after), (line) => line, () => false)) {
    if (line.before === line.after) add("keep", line.before);
    else {
      add("delete", line.before);
      add("create", line.after);
    }
  }
  return enclose(context, "<<-EOT", replacementNote(context, true), rows, `EOT${suffix}`);
}

function jsonText(pair: Pair<ShownValue>, context: DiffContext, suffix: string): string {
  const decoded = { before: decodedJson(pair.before), after: decodedJson(pair.after) };
  const edit = editOf(decoded);
  const inner = below(context);
  const text = valueText(decoded, inner);
  const forces = replacementNote(context, true);
  const cosmetic = edit === "keep" && editOf(pair) === "update";
  const spacing = cosmetic ? context.style.dim(` # whitespace changes${forces && " force replacement"}`) : "";
  const note = cosmetic ? "" : forces;
  if (!text.includes("\n")) return `jsonencode(${text})${spacing}${note}`;
  const rows = [row(inner, edit === "update" ? edit : "keep", text + note)];
  return enclose(context, "jsonencode(", spacing, rows, `)${suffix}`);
}

/** Whether the members of a list, set or map are objects of nested attributes. */
function holdsBodies({ before, after }: Pair<ShownValue>): boolean {
  return [before, after].some((side) => side !== undefined && "ofBodies" in side);
}

/**
 * The note that a set or map of nested attributes forces a replacement goes on each of its objects that changes.
 * Returns the contexts for those, and for the collection itself.
 */
function passNoteOn(pair: Pair<ShownValue>, context: DiffContext): { own: DiffContext; forced: Path[] } {
  const kind = (pair.after ?? pair.before)?.kind;
  const isPassed = kind !== "list" && holdsBodies(pair) && replacementNote(context, kind === "set") !== "" &&
    editOf(pair) !== "keep" &&
    keysOf(pair).length + itemsOf(pair.before).length + itemsOf(pair.after).length > 0;
  return isPassed ? { own: { ...context, replacePaths: [] }, forced: [[]] } : { own: context, forced: [] };
}

function alignItems(pair: Pair<ShownValue>, isSet: boolean): Pair<ShownValue>[] {
  const [before, after] = [itemsOf(pair.before), itemsOf(pair.after)];
  if (isSet) return alignSets(before, after, contentOf);
  if (holdsBodies(pair)) return alignByIndex(before, after);
  // An item that holds a secret must meet its other version wherever that has moved, so that both hide it.
  if (before.some(holdsMarks) || after.some(holdsMarks)) {
    if ([...before, ...after].some(({ marks }) => marks)) return alignByIndex(before, after);
    return alignByContent(before, after, contentOf, (a, b) => "entries" in a && "entries" in b);
  }
  const pairs = alignSequences(
    before,
    after,
    contentOf,
    (a, b) => a.kind === "object" && b.kind === "object",
  );
  // An item that takes the place of a marked one, or gives way to it, is most likely the same secret.
  let [i, j] = [0, 0];
  return pairs.map((item) => {
    const marks = (item.before ? after[i++]?.marks ?? 0 : 0) | (item.after ? before[j++]?.marks ?? 0 : 0);
    if (marks === 0 || editOf(item) === "keep" || isConcealed(item)) return item;
    return {
      before: item.before && { ...item.before, marks },
      after: item.after && { ...item.after, marks },
    };
  });
}

function sequenceText(pair: Pair<ShownValue>, context: DiffContext, suffix: string): string {
  const isSet = pair.before?.kind === "set" || pair.after?.kind === "set";
  const items = alignItems(pair, isSet);
  const edits = items.map(editOf);
  const showsNeighbours = !isSet && !holdsBodies(pair);
  const showUnchanged = context.showUnchanged || editOf(pair) === "keep";
  const changed = (index: number): boolean => (edits[index] ?? "keep") !== "keep";
  const { own, forced } = passNoteOn(pair, context);
  const rows: string[] = [];
  let hidden = 0;
  let position = 0;
  for (const [index, item] of items.entries()) {
    const inner = below(context, isSet ? undefined : String(position), changed(index) ? forced : []);
    if (item.after || !pair.after) position++;
    if (
      !showUnchanged && !changed(index) && !(showsNeighbours && (changed(index - 1) || changed(index + 1)))
    ) {
      hidden++;
      continue;
    }
    if (showsNeighbours) {
      rows.push(...hiddenRows(context, hidden, "element"));
      hidden = 0;
    }
    rows.push(...sensitivityRows(item, inner, "attribute value"));
    rows.push(row(inner, edits[index]!, `${valueText(item, inner)},`));
  }
  rows.push(...hiddenRows(context, hidden, "element"));
  return enclose(context, "[", replacementNote(own, isSet), rows, `]${suffix}`);
}

/** The name of an attribute, in quotes unless it is an identifier. */
export function labelOf(name: string): string {
  return /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(name) && !/\p{C}/u.test(name)
    ? name
    : quotedValue(name);
}

/** Returns a function that pads labels to one width. Terraform and OpenTofu take that from the longest in bytes. */
export function padding(labels: readonly string[]): (label: string) => string {
  const width = labels.reduce((widest, label) => Math.max(widest, ENCODER.encode(label).length), 0);
  return (label) => label.padEnd(width + label.length - [...label].length);
}

/** The two versions of a member. An attribute that is blank on one side is added or removed. */
function memberOf(pair: Pair<ShownValue>, key: string): Pair<ShownValue> {
  const { before, after } = entriesAt(pair, key);
  if (before?.kind === "null" && after?.kind === "unknown") return { after };
  if (before?.kind !== "blank" && after?.kind !== "blank") return { before, after };
  const marks = (before?.marks ?? 0) | (after?.marks ?? 0);
  const [old, next] = [before, after].map((side) =>
    !side || side.kind === "blank" ? undefined : { ...side, marks }
  );
  const blank: ShownValue = { kind: "blank", marks };
  return old || next ? { before: old, after: next } : { before: blank, after: blank };
}

/** One `name = value` row for each of `keys`, with the equals signs in one column. */
export function memberRows(
  pair: Pair<ShownValue>,
  keys: readonly string[],
  context: DiffContext,
  forced: readonly Path[] = [],
): string[] {
  const { kind } = (pair.after ?? pair.before)!;
  const labels = keys.map(kind === "map" ? quotedValue : labelOf);
  const pad = padding(labels);
  const ofBodies = holdsBodies(pair);
  const toNull = kind === "body" || (kind === "map" && pair.after && !ofBodies)
    ? context.style.dim(" -> null")
    : "";
  const rows: string[] = [];
  let hidden = 0;
  for (const [index, key] of keys.entries()) {
    const member = memberOf(pair, key);
    const edit = editOf(member);
    const showUnchanged = context.showUnchanged || (kind !== "map" && IDENTIFYING.has(key));
    const inner = { ...below(context, key, edit === "keep" ? [] : forced), showUnchanged };
    if (edit === "keep" && !showUnchanged && replacementNote(inner, false) === "") {
      hidden++;
      continue;
    }
    const text = valueText(member, inner, edit === "delete" ? toNull : "");
    const end = ofBodies && !isConcealed(member) ? "," : "";
    rows.push(...sensitivityRows(member, inner, "attribute value"));
    rows.push(row(inner, edit, `${pad(labels[index]!)} = ${text}${end}`));
  }
  return rows.concat(hiddenRows(context, hidden, kind === "map" ? "element" : "attribute"));
}

function mappingText(pair: Pair<ShownValue>, outer: DiffContext, suffix: string): string {
  const context = editOf(pair) === "keep" ? { ...outer, showUnchanged: true } : outer;
  const { own, forced } = passNoteOn(pair, context);
  const rows = memberRows(pair, keysOf(pair), context, forced);
  return enclose(context, "{", replacementNote(own, false), rows, `}${suffix}`);
}

/** The context in which only the members of a value say that they force a replacement. */
function withoutOwnNote(context: DiffContext): DiffContext {
  return { ...context, replacePaths: context.replacePaths.filter((path) => path.length > 0) };
}

/** `old -> new`, for two values that cannot be drawn as one. */
function transitionText(before: ShownValue, after: ShownValue, context: DiffContext): string {
  const arrow = context.style.yellow("->");
  if (after.kind === "unknown" && after.body && before.kind === "body") {
    const old = valueText({ before, after: after.body }, withoutOwnNote(context));
    return `${old} ${arrow} ${scalarText(after)}${replacementNote(context, false)}`;
  }
  const isNoteInside = passNoteOn({ before }, context).forced.length > 0;
  const old = valueText({ before }, isNoteInside ? context : { ...context, replacePaths: [] });
  return `${old} ${arrow} ${valueText({ after }, context)}`;
}

/** The text that follows `name = `. `suffix` goes after the value, and before any note on its last line. */
export function valueText(pair: Pair<ShownValue>, outer: DiffContext, suffix: string = ""): string {
  if (isConcealed(pair)) return concealedText(pair) + suffix + replacementNote(outer, true);
  const { before, after } = pair;
  const value = after ?? before;
  if (!value) return "null";
  // Terraform and OpenTofu do not say of a known value without a type that it forces a replacement.
  const context = value.untyped && outer.replacePaths.length > 0 ? withoutOwnNote(outer) : outer;
  let shape = shapeOf(value, context);
  if (before && after && editOf(pair) === "update") {
    const shapes = [shapeOf(before, context), shape];
    const isText = before.kind === "string" && after.kind === "string";
    if (isText && shapes.includes("lines") && !shapes.includes("json")) shape = "lines";
    else if (shape === "scalar" || shapes[0] !== shape) {
      const isQuiet = isText && shapes.includes("json");
      return transitionText(before, after, isQuiet ? { ...context, replacePaths: [] } : context);
    }
  }
  if (shape === "scalar") {
    return scalarText(value) + (value.kind === "null" ? "" : suffix) + replacementNote(context, true);
  }
  const render = { lines: linesText, json: jsonText, sequence: sequenceText, mapping: mappingText }[shape];
  return render(pair, context, suffix);
}
