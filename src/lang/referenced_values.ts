/** Says what the references near an error stood for, as in `var.size is 3`. */
import { collect, type Diagnostic, type SourceRange, textOf } from "../diagnostics/mod.ts";
import type { Traversal } from "../hcl/mod.ts";
import { describeType, EPHEMERAL, formatNum, isMapping, isSequence, type Value } from "../values/mod.ts";
import { counted, quotedValue } from "../wording/mod.ts";
import { applySteps } from "./access.ts";
import type { Scope } from "./scope.ts";

const MAX_SHOWN_CHARACTERS = 200;
const MAX_SHOWN_REFERENCES = 10;

/** Like Terraform, it shows only the size of a collection. Undefined if there is nothing to say yet. */
function briefStatement(value: Value): string | undefined {
  if (value.marks !== 0) return `has ${value.marks & EPHEMERAL ? "an ephemeral" : "a sensitive"} value`;
  if (isSequence(value)) {
    return `is ${describeType(value.type)} with ${counted(value.items.length, "element")}`;
  }
  if (isMapping(value)) {
    const size = counted(value.entries.size, value.kind === "map" ? "element" : "attribute");
    return `is ${describeType(value.type)} with ${size}`;
  }
  switch (value.kind) {
    case "string":
      return `is ${quotedValue(abridged(value.value))}`;
    case "number":
      return `is ${abridged(formatNum(value.value))}`;
    case "bool":
      return `is ${value.value}`;
    case "null":
      return "is null";
    case "unknown":
      return undefined;
  }
}

export function abridged(text: string): string {
  return text.length > MAX_SHOWN_CHARACTERS
    ? `${text.slice(0, MAX_SHOWN_CHARACTERS).toWellFormed()}...`
    : text;
}

/** The longest beginning of a reference that has a value. For `var.zones[5]` that may be `var.zones`. */
function resolvedPart(traversal: Traversal, scope: Scope): { text: string; value: Value } | undefined {
  const { steps } = traversal;
  const head = collect([], () => scope.resolve(traversal));
  if (head === undefined) return undefined;
  let { value, consumed } = head;
  for (const step of steps.slice(consumed)) {
    const next = collect([], () => applySteps(value, [step]));
    if (next === undefined) break;
    [value, consumed] = [next, consumed + 1];
  }
  const end = steps[consumed]?.range.start ?? traversal.range.end;
  return { text: textOf({ ...traversal.range, end }), value };
}

/** The `values` of a diagnostic. Every secret that `scope` gives must be marked. */
export function referencedValues(
  traversals: readonly Traversal[],
  scope: Scope,
  statementOf: (value: Value) => string | undefined = briefStatement,
): Diagnostic["values"] {
  const statements = new Map<string, string>();
  for (const traversal of traversals) {
    const part = resolvedPart(traversal, scope);
    const statement = part && statementOf(part.value);
    if (part && statement) statements.set(part.text, statement);
  }
  return [...statements].map(([traversal, statement]) => ({ traversal, statement }));
}

function isOnLinesOf({ file, start, end }: SourceRange, { range }: Traversal): boolean {
  if (range.file !== file) return false;
  const between = range.end <= start ? file.text.slice(range.end, start) : file.text.slice(end, range.start);
  return !between.includes("\n");
}

/** Adds the values of those `traversals` that are on the lines which the diagnostic shows. */
export function withReferencedValues(
  diagnostic: Diagnostic,
  traversals: readonly Traversal[],
  scope: Scope,
): Diagnostic {
  const { range } = diagnostic;
  const near = range ? traversals.filter((traversal) => isOnLinesOf(range, traversal)) : [];
  if (near.length === 0) return diagnostic;
  return { ...diagnostic, values: referencedValues(near.slice(0, MAX_SHOWN_REFERENCES), scope) };
}
