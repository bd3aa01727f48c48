import { type BlockSchema, isSingle, type NestedBlockSchema } from "../../values/mod.ts";
import { quotedValue } from "../../wording/mod.ts";
import { alignByIndex, alignSets, type Pair } from "./align.ts";
import { contentOf, editOf, entriesAt, isConcealed, itemsOf, keysOf } from "./edit.ts";
import { below, type DiffContext, enclose, hiddenRows, replacementNote, row } from "./layout.ts";
import type { ShownValue } from "./shown.ts";
import { labelOf, memberRows, sensitivityRows } from "./value.ts";

/** One nested block, before and after. */
interface Occurrence extends Pair<ShownValue> {
  readonly header: string;
  readonly context: DiffContext;
}

const CONCEALED = [
  "# At least one attribute in this block is (or was) sensitive,",
  "# so its contents will not be displayed.",
];

function occurrences(
  name: string,
  pair: Pair<ShownValue>,
  { nesting }: NestedBlockSchema,
  context: DiffContext,
): Occurrence[] {
  const header = labelOf(name);
  if (isSingle(nesting)) return [{ ...pair, header, context }];
  const forced = replacementNote(context, nesting === "set") !== "";
  // The marks of the whole collection hide each of its blocks, whichever side has them.
  const either = (pair.before?.marks ?? 0) | (pair.after?.marks ?? 0);
  const element = ({ before, after }: Pair<ShownValue>, key?: string): Occurrence => {
    const marked = (block: ShownValue | undefined, all: ShownValue | undefined): ShownValue | undefined =>
      block && either ? { ...block, marks: block.marks | (before && after ? all!.marks : either) } : block;
    return {
      before: marked(before, pair.before),
      after: marked(after, pair.after),
      header: nesting === "map" ? `${header} ${quotedValue(key!)}` : header,
      context: { ...below(context, key, forced ? [[]] : []), depth: context.depth },
    };
  };
  const [before, after] = [itemsOf(pair.before), itemsOf(pair.after)];
  const known = nesting === "map"
    ? keysOf(pair).map((key) => element(entriesAt(pair, key), key))
    : nesting === "set"
    ? alignSets(before, after, contentOf).map((item) => element(item))
    : alignByIndex(before, after).map((item, index) => element(item, String(index)));
  return pair.after?.kind === "unknown" ? [{ ...pair, header, context }, ...known] : known;
}

/** The braces of a resource or nested block and all between them: attributes first, then blocks. */
export function blockText(pair: Pair<ShownValue>, block: BlockSchema, context: DiffContext): string {
  if (isConcealed(pair)) {
    const notice = CONCEALED.map((line) => `${" ".repeat(4 * context.depth + 6)}${line}`);
    return enclose(context, "{", replacementNote(context, true), notice, "}");
  }
  if (pair.after?.kind === "unknown") return `(known after apply)${replacementNote(context, true)}`;
  const keys = keysOf(pair);
  const rows = memberRows(pair, keys.filter((name) => block.attributes.has(name)), context);
  const hasAttributes = rows.length > 0;
  let hidden = 0;
  for (const name of keys) {
    const nested = block.blocks.get(name);
    if (!nested) continue;
    const all = occurrences(name, entriesAt(pair, name), nested, below(context, name));
    const shown = all.filter((each) => context.showUnchanged || editOf(each) !== "keep");
    hidden += all.length - shown.length;
    if (shown.length > 0 && hasAttributes) rows.push("");
    for (const each of shown) {
      rows.push(...sensitivityRows(each, each.context, "block"));
      rows.push(
        row(each.context, editOf(each), `${each.header} ${blockText(each, nested.block, each.context)}`),
      );
    }
  }
  if (hidden > 0) rows.push("", ...hiddenRows(context, hidden, "block"));
  const note = replacementNote(context, false);
  // Terraform spreads an empty block over two lines if it could hold a collection of blocks.
  if (rows.length === 0 && keys.some((name) => !isSingle(block.blocks.get(name)?.nesting ?? "single"))) {
    return `{${note}\n${row(context, "keep", "}")}`;
  }
  return enclose(context, "{", note, rows, "}");
}
