import { type Path, stepKey } from "../../values/mod.ts";
import type { Style } from "../style.ts";
import { counted } from "../../wording/mod.ts";
import type { EditKind } from "./edit.ts";

/** What is needed to render one value of a diff, apart from the value itself. */
export interface DiffContext {
  readonly style: Style;
  /** The depth of the line on which the value begins. */
  readonly depth: number;
  /** The paths that force replacement, relative to this value. */
  readonly replacePaths: readonly Path[];
  /** Whether unchanged values are shown too. */
  readonly showUnchanged: boolean;
  /** Whether sensitive values are shown too. */
  readonly showSensitive?: boolean;
}

/**
 * Returns the context for an attribute or element of the current value. The elements of a set have no key.
 * `forced` are further paths that force replacement, relative to that member.
 */
export function below(context: DiffContext, key?: string, forced: readonly Path[] = []): DiffContext {
  const replacePaths = key === undefined
    ? []
    : context.replacePaths.filter(([step]) => step && stepKey(step) === key).map((path) => path.slice(1));
  return { ...context, depth: context.depth + 1, replacePaths: [...replacePaths, ...forced] };
}

export function symbolOf(edit: EditKind, style: Style): string {
  switch (edit) {
    case "create":
      return style.green("+");
    case "delete":
      return style.red("-");
    case "update":
      return style.yellow("~");
    case "keep":
      return " ";
  }
}

/** A line of the diff without its line end. `text` may run over further lines. */
export function row(context: DiffContext, edit: EditKind, text: string): string {
  return `${" ".repeat(4 * context.depth + 2)}${symbolOf(edit, context.style)} ${text}`;
}

/** Returns the row that says how many unchanged items are hidden, or no row if there are none. */
export function hiddenRows(context: DiffContext, count: number, noun: string): string[] {
  if (count === 0) return [];
  return [
    row(below(context), "keep", context.style.dim(`# (${counted(count, `unchanged ${noun}`)} hidden)`)),
  ];
}

/**
 * Returns the note "forces replacement" if this value does. With `inside`, a cause nested in the value counts
 * too, for when that cause gets no line of its own.
 */
export function replacementNote(context: DiffContext, inside: boolean): string {
  const forces = context.replacePaths.some((path) => inside || path.length === 0);
  return forces ? context.style.red(" # forces replacement") : "";
}

/** Rows between brackets. `note` follows the opening one. */
export function enclose(
  context: DiffContext,
  open: string,
  note: string,
  rows: string[],
  close: string,
): string {
  if (rows.length === 0) return open + close + note;
  return `${open}${note}\n${rows.join("\n")}\n${row(context, "keep", close)}`;
}
