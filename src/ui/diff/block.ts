import { quote } from "../../addresses/mod.ts";
import type { BlockSchema, NestedBlockSchema, Value } from "../../values/mod.ts";
import { nameOf } from "../../wording/mod.ts";
import { alignByIndex, alignSets, type Pair } from "./align.ts";
import { editOf, entryOf, fingerprint, isConcealed, itemsOf, keysOf, unlessNull } from "./edit.ts";
import { below, type DiffContext, enclose, hiddenRows, replacementNote, row } from "./layout.ts";
import { attributeRows } from "./value.ts";

/** One nested block, before and after. */
interface Occurrence extends Pair<Value> {
  readonly header: string;
  readonly context: DiffContext;
}

function occurrences(
  name: string,
  pair: Pair<Value>,
  nested: NestedBlockSchema,
  context: DiffContext,
): Occurrence[] {
  const header = nameOf(name);
  const element = (key?: string): DiffContext => {
    const inner = below(context, key);
    const forced = replacementNote(context, nested.nesting === "set") !== "";
    return { ...inner, depth: context.depth, replacePaths: [...inner.replacePaths, ...(forced ? [[]] : [])] };
  };
  const isEmpty = (side: Value | undefined): boolean =>
    side?.kind !== "unknown" && itemsOf(side).length === 0 && keysOf({ after: side }).length === 0;
  if (nested.nesting === "single" || nested.nesting === "group") {
    return pair.before || pair.after ? [{ ...pair, header, context }] : [];
  }
  if (isEmpty(pair.before) && isEmpty(pair.after)) return [];
  if (isConcealed(pair)) return [{ ...pair, header, context }];
  if (pair.after?.kind === "unknown") {
    return [...occurrences(name, { before: pair.before }, nested, context), {
      after: pair.after,
      header,
      context,
    }];
  }
  if (nested.nesting === "map") {
    return keysOf(pair).map((key) => ({
      before: entryOf(pair.before, key),
      after: entryOf(pair.after, key),
      header: `${header} ${quote(key)}`,
      context: element(key),
    }));
  }
  const [before, after] = [itemsOf(pair.before), itemsOf(pair.after)];
  return nested.nesting === "set"
    ? alignSets(before, after, fingerprint).map((item) => ({ ...item, header, context: element() }))
    : alignByIndex(before, after).map((item, index) => ({
      ...item,
      header,
      context: element(String(index)),
    }));
}

/** The braces of a resource or nested block and all between them: attributes first, then blocks. */
export function renderBlock(pair: Pair<Value>, block: BlockSchema, context: DiffContext): string {
  if (isConcealed(pair)) {
    const notice = context.style.dim("# (the contents are hidden because they are or were sensitive)");
    return enclose(context, "{", replacementNote(context, true), [row(below(context), "keep", notice)], "}");
  }
  if (pair.after?.kind === "unknown") return `(known after apply)${replacementNote(context, true)}`;
  const rows = attributeRows(pair, block, context);
  let hidden = 0;
  for (const name of block.blocks.size === 0 ? [] : keysOf(pair)) {
    const nested = block.blocks.get(name);
    if (!nested) continue;
    const sides = {
      before: unlessNull(entryOf(pair.before, name)),
      after: unlessNull(entryOf(pair.after, name)),
    };
    const all = occurrences(name, sides, nested, below(context, name));
    const shown = all.filter((each) => context.showUnchanged || editOf(each) !== "keep");
    hidden += all.length - shown.length;
    if (shown.length > 0 && rows.length > 0) rows.push("");
    for (const each of shown) {
      rows.push(
        row(each.context, editOf(each), `${each.header} ${renderBlock(each, nested.block, each.context)}`),
      );
    }
  }
  if (hidden > 0 && rows.length > 0) rows.push("");
  return enclose(
    context,
    "{",
    replacementNote(context, false),
    rows.concat(hiddenRows(context, hidden, "block")),
    "}",
  );
}
