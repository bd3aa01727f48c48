import { quote } from "../addresses/mod.ts";
import type { Schemas } from "../runtime/mod.ts";
import { isEmptyState, type State } from "../state/mod.ts";
import { SENSITIVE, withMarks } from "../values/mod.ts";
import { nameOf, objectName } from "../wording/mod.ts";
import { type Place, renderBlock, renderValue } from "./diff/mod.ts";
import { withCopiesMarked } from "./resource_change.ts";
import { objectsInOrder, type PlacedObject, storedValue } from "./stored_value.ts";
import type { Style } from "./style.ts";

/** A diff in which nothing changes, less the columns that would hold its symbols. */
function withoutMargin(text: string): string {
  return text.replaceAll("\n    ", "\n");
}

function wholePlace(style: Style): Place {
  return { style, depth: 0, replacePaths: [], whole: true };
}

/** One stored object for people: a comment with its address, then its block. Sensitive values are hidden. */
export function renderStoredObject(placed: PlacedObject, schemas: Schemas, style: Style): string {
  const { address, deposed, object } = placed;
  const { mode, type, name } = address;
  const { value, block } = storedValue(placed, schemas);
  const shown = withCopiesMarked(type, value);
  const pair = { before: shown, after: shown };
  const body = block ? renderBlock(pair, block, wholePlace(style)) : renderValue(pair, wholePlace(style));
  const note = deposed !== undefined ? ` (deposed object ${deposed})` : object.tainted ? " (tainted)" : "";
  return `# ${objectName({ address })}:${note}\n` +
    `${mode === "managed" ? "resource" : mode} ${quote(type)} ${quote(name)} ${withoutMargin(body)}\n`;
}

/** Every object of a state, then its outputs. */
export function renderState(state: State, schemas: Schemas, style: Style): string {
  if (isEmptyState(state)) return "The state file is empty. No resources are represented.\n";
  const objects = objectsInOrder(state).map((placed) => renderStoredObject(placed, schemas, style));
  const outputs = [...state.outputs.keys()].sort().map((name) => {
    const { value, sensitive } = state.outputs.get(name)!;
    const shown = withMarks(value, sensitive ? SENSITIVE : 0);
    return `${nameOf(name)} = ${
      withoutMargin(renderValue({ before: shown, after: shown }, wholePlace(style)))
    }\n`;
  });
  return [...objects, ...outputs.length === 0 ? [] : [`\nOutputs:\n\n${outputs.join("")}`]].join("\n");
}
