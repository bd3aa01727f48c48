import { quote } from "../addresses/mod.ts";
import type { Schemas } from "../runtime/mod.ts";
import { isEmptyState, type State } from "../state/mod.ts";
import { SENSITIVE, withMarks } from "../values/mod.ts";
import { nameOf, objectName } from "../wording/mod.ts";
import { type DiffContext, renderBlock, renderValue } from "./diff/mod.ts";
import { withCopiesMarked } from "./resource_change.ts";
import { type AddressedObject, objectsInOrder, storedValue } from "./stored_value.ts";
import type { Style } from "./style.ts";

/**
 * A state is rendered as a diff in which nothing changes. This removes the columns that would hold the diff's
 * symbols.
 */
function withoutMargin(text: string): string {
  return text.replaceAll("\n    ", "\n");
}

function contextForState(style: Style): DiffContext {
  return { style, depth: 0, replacePaths: [], showUnchanged: true };
}

/** One stored object for people: a comment with its address, then its block. Sensitive values are hidden. */
export function renderStoredObject(addressed: AddressedObject, schemas: Schemas, style: Style): string {
  const { address, deposed, object } = addressed;
  const { mode, type, name } = address;
  const { value, block } = storedValue(addressed, schemas);
  const shown = withCopiesMarked(type, value);
  const pair = { before: shown, after: shown };
  const body = block
    ? renderBlock(pair, block, contextForState(style))
    : renderValue(pair, contextForState(style));
  const note = deposed !== undefined ? ` (deposed object ${deposed})` : object.tainted ? " (tainted)" : "";
  return `# ${objectName({ address })}:${note}\n` +
    `${mode === "managed" ? "resource" : mode} ${quote(type)} ${quote(name)} ${withoutMargin(body)}\n`;
}

/** Every object of a state, then its outputs. */
export function renderState(state: State, schemas: Schemas, style: Style): string {
  if (isEmptyState(state)) return "The state file is empty. No resources are represented.\n";
  const objects = objectsInOrder(state).map((addressed) => renderStoredObject(addressed, schemas, style));
  const outputs = [...state.outputs.keys()].sort().map((name) => {
    const { value, sensitive } = state.outputs.get(name)!;
    const shown = withMarks(value, sensitive ? SENSITIVE : 0);
    return `${nameOf(name)} = ${
      withoutMargin(renderValue({ before: shown, after: shown }, contextForState(style)))
    }\n`;
  });
  return [...objects, ...outputs.length === 0 ? [] : [`\nOutputs:\n\n${outputs.join("")}`]].join("\n");
}
