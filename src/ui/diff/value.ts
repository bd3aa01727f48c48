import { quote } from "../../addresses/mod.ts";
import {
  type BlockSchema,
  depthOf,
  formatNum,
  impliedValue,
  isMapping,
  isSequence,
  MAX_VALUE_DEPTH,
  parseJson,
  SENSITIVE,
  type Value,
} from "../../values/mod.ts";
import { nameOf, printable } from "../../wording/mod.ts";
import { alignByIndex, alignSequences, alignSets, type Pair } from "./align.ts";
import {
  type EditKind,
  editOf,
  entryOf,
  fingerprint,
  isConcealed,
  itemsOf,
  keysOf,
  unlessNull,
} from "./edit.ts";
import { below, type DiffContext, enclose, hiddenRows, replacementNote, row } from "./layout.ts";

/** Shown even when unchanged, since they tell a reader which object this is. */
const IDENTIFYING: ReadonlySet<string> = new Set(["id", "name", "tags"]);
const MAX_JSON_DEPTH = 64;
/** A string with JSON that is nested deeper is shown as a string. */
const MAX_DECODED_DEPTH = 512;
/** Only a state of an earlier release or of Terraform goes deeper, and drawing that would overflow the stack. */
const MAX_SHOWN_DEPTH = MAX_VALUE_DEPTH + 32;

type Shape = "scalar" | "lines" | "json" | "sequence" | "mapping";

function decodedJson(value: Value | undefined): Value | undefined {
  if (value?.kind !== "string" || !/^\s*[[{]/.test(value.value)) return undefined;
  try {
    const decoded = impliedValue(parseJson(value.value));
    return depthOf(decoded) <= MAX_DECODED_DEPTH ? decoded : undefined;
  } catch {
    return undefined;
  }
}

function shapeOf(value: Value, context: DiffContext): Shape {
  if (isSequence(value)) return "sequence";
  if (isMapping(value)) return "mapping";
  if (value.kind !== "string") return "scalar";
  if (context.depth < MAX_JSON_DEPTH && decodedJson(value)) return "json";
  return value.value.includes("\n") ? "lines" : "scalar";
}

function scalarText(value: Value): string {
  if (value.kind === "string") return quote(value.value);
  if (value.kind === "number") return formatNum(value.value);
  if (value.kind === "bool") return String(value.value);
  return value.kind === "unknown" ? "(known after apply)" : "null";
}

function concealedText({ before, after }: Pair<Value>): string {
  if (!(((before?.marks ?? 0) | (after?.marks ?? 0)) & SENSITIVE)) return "(ephemeral value)";
  return "(sensitive value)";
}

function sensitivityNote({ before, after }: Pair<Value>, context: DiffContext): string {
  if (!before || !after || after.kind === "unknown" || before.marks === after.marks) return "";
  return context.style.dim(after.marks ? " # becomes sensitive" : " # will no longer be sensitive");
}

function linesText({ before, after }: Pair<Value>, context: DiffContext, suffix: string): string {
  const [old, next] = [before, after].map((side) => side?.kind === "string" ? side.value : undefined);
  // A final line end is shown only when it is what differs.
  const trim = old === undefined || next === undefined || old.endsWith("\n") === next.endsWith("\n");
  const lines = (text: string | undefined): string[] =>
    text === undefined ? [] : (trim ? text.replace(/\n$/, "") : text).split("\n");
  const rows = alignSequences(lines(old), lines(next), (line) => line, () => false).map((line) => {
    const edit: EditKind = line.before === undefined
      ? "create"
      : line.after === undefined
      ? "delete"
      : "keep";
    const text = printable((line.after ?? line.before ?? "").replaceAll("\r", "\\r"));
    return row(below(context), before && after ? edit : "keep", text);
  });
  return enclose(context, "<<-EOT", replacementNote(context, true), rows, `EOT${suffix}`);
}

function jsonText(pair: Pair<Value>, context: DiffContext, suffix: string): string {
  const decoded = { before: decodedJson(pair.before), after: decodedJson(pair.after) };
  const edit = editOf(decoded);
  const cosmetic = edit === "keep" && editOf(pair) === "update";
  const inner = { ...below(context), block: undefined };
  const text = renderValue(decoded, inner);
  const note = (cosmetic ? context.style.dim(" # whitespace changes") : "") + replacementNote(context, true);
  if (!text.includes("\n")) return `jsonencode(${text})${suffix}${note}`;
  return enclose(
    context,
    "jsonencode(",
    note,
    [row(inner, edit === "update" ? edit : "keep", text)],
    `)${suffix}`,
  );
}

function alignItems(pair: Pair<Value>, isSet: boolean): Pair<Value>[] {
  const [before, after] = [itemsOf(pair.before), itemsOf(pair.after)];
  if (isSet) return alignSets(before, after, fingerprint);
  // Elements are aligned by position here, so that one which is marked on only one side is paired with its
  // other version, and both are hidden.
  const marked = (item: Value): boolean => item.marks !== 0;
  if (before.some(marked) || after.some(marked)) return alignByIndex(before, after);
  return alignSequences(before, after, fingerprint, (a, b) => isMapping(a) && isMapping(b));
}

function sequenceText(pair: Pair<Value>, context: DiffContext, suffix: string): string {
  const isSet = pair.before?.kind === "set" || pair.after?.kind === "set";
  const items = alignItems(pair, isSet);
  const edits = items.map(editOf);
  const showUnchanged = context.showUnchanged || editOf(pair) === "keep";
  const changed = (index: number): boolean => (edits[index] ?? "keep") !== "keep";
  const rows: string[] = [];
  let hidden = 0;
  let position = 0;
  for (const [index, item] of items.entries()) {
    const inner = below(context, isSet ? undefined : String(position));
    if (item.after || !pair.after) position++;
    if (!showUnchanged && !changed(index) && (isSet || !(changed(index - 1) || changed(index + 1)))) {
      hidden++;
      continue;
    }
    if (!isSet) {
      rows.push(...hiddenRows(context, hidden, "element"));
      hidden = 0;
    }
    rows.push(row(inner, edits[index]!, renderValue(item, inner, ",")));
  }
  rows.push(...hiddenRows(context, hidden, "element"));
  return enclose(context, "[", replacementNote(context, isSet), rows, `]${suffix}`);
}

/** One `name = value` line of an object, a map or a block. */
interface MemberDiff extends Pair<Value> {
  readonly label: string;
  readonly context: DiffContext;
  /** Stands in for a value that is not to be shown. */
  readonly placeholder?: string;
}

/** Renders rows with their equals signs in one column. With `toNull`, a removed member ends in `-> null`. */
function memberRows(
  members: readonly MemberDiff[],
  context: DiffContext,
  noun: string,
  toNull: boolean,
): string[] {
  const width = members.reduce((widest, { label }) => Math.max(widest, label.length), 0);
  const rows: string[] = [];
  for (const member of members) {
    const edit = editOf(member);
    const inner = member.context;
    if (edit === "keep" && !inner.showUnchanged && replacementNote(inner, false) === "") continue;
    const suffix = edit === "delete" && toNull ? context.style.dim(" -> null") : "";
    const text = member.placeholder === undefined
      ? renderValue(member, inner, suffix)
      : member.placeholder + suffix + replacementNote(inner, true);
    rows.push(row(inner, edit, `${member.label.padEnd(width)} = ${text}`));
  }
  return rows.concat(hiddenRows(context, members.length - rows.length, noun));
}

/** The rows for the attributes that a schema describes. Those that are not set are left out. */
export function attributeRows(pair: Pair<Value>, block: BlockSchema, context: DiffContext): string[] {
  const members: MemberDiff[] = [];
  for (const name of keysOf(pair)) {
    const attribute = block.attributes.get(name);
    if (!attribute) continue;
    const side = (object: Value | undefined): Value | undefined =>
      attribute.writeOnly ? entryOf(object, name) : unlessNull(entryOf(object, name));
    const [before, after] = [side(pair.before), side(pair.after)];
    if (!before && !after) continue;
    const showUnchanged = context.showUnchanged || IDENTIFYING.has(name);
    const secret = attribute.sensitive && !isConcealed({ before, after }) ? "(sensitive value)" : undefined;
    members.push({
      label: nameOf(name),
      before,
      after,
      context: { ...below(context, name), showUnchanged, block: attribute.nested?.block },
      placeholder: attribute.writeOnly ? "(write-only attribute)" : secret,
    });
  }
  return memberRows(members, context, "attribute", true);
}

function mappingText(pair: Pair<Value>, outer: DiffContext, suffix: string): string {
  const context = editOf(pair) === "keep" ? { ...outer, showUnchanged: true } : outer;
  const isMap = (pair.after ?? pair.before)?.kind === "map";
  const note = replacementNote(context, false);
  if (context.block && !isMap) {
    return enclose(context, "{", note, attributeRows(pair, context.block, context), `}${suffix}`);
  }
  const members = keysOf(pair).map((key): MemberDiff => ({
    label: isMap ? quote(key) : nameOf(key),
    before: entryOf(pair.before, key),
    after: entryOf(pair.after, key),
    context: below(context, key),
  }));
  const rows = memberRows(
    members,
    context,
    isMap ? "element" : "attribute",
    isMap || pair.after !== undefined,
  );
  return enclose(context, "{", note, rows, `}${suffix}`);
}

/** The text that follows `name = `. `suffix` goes after the value, and before any note on its last line. */
export function renderValue(pair: Pair<Value>, context: DiffContext, suffix: string = ""): string {
  const note = replacementNote(context, true);
  if (isConcealed(pair)) return concealedText(pair) + suffix + sensitivityNote(pair, context) + note;
  const { before, after } = pair;
  const value = after ?? before;
  if (!value) return "null" + suffix;
  if (context.depth > MAX_SHOWN_DEPTH) return "(nested too deeply to show)" + suffix + note;
  const shape = shapeOf(value, context);
  if (
    before && after && editOf(pair) === "update" && (shape === "scalar" || shape !== shapeOf(before, context))
  ) {
    const old = renderValue({ before }, { ...context, replacePaths: [] });
    return `${old} ${context.style.yellow("->")} ${renderValue({ after }, context, suffix)}`;
  }
  if (shape === "scalar") return scalarText(value) + suffix + note;
  const render = { lines: linesText, json: jsonText, sequence: sequenceText, mapping: mappingText }[shape];
  return render(pair, context, suffix);
}
