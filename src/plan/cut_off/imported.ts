import { formatInstance } from "../../addresses/mod.ts";
import { getObject, objectId, type Operation, type State } from "../../state/mod.ts";
import { isMapping } from "../../values/mod.ts";
import type { ResourceChange } from "../model.ts";
import type { Planning } from "../planning.ts";

function idOf({ before }: ResourceChange): string | undefined {
  const id = isMapping(before) ? before.entries.get("id") : undefined;
  return id?.kind === "string" ? id.value : undefined;
}

/**
 * The cut-off creates whose objects an `import` block names, at any address. The user has settled those
 * by hand, so the plan must neither finish nor destroy them. The walk must have ended. An object that
 * `stored` has already is not the user's to import.
 */
export function importedCreates(
  { unfinished, imports, changes, state }: Planning,
  stored: State,
): Operation[] {
  const imported = [...imports.values()].flatMap(({ address, by }) => {
    const change = changes.get(formatInstance(address));
    return [change?.importing && idOf(change), "id" in by && by.id].flatMap((id) =>
      id ? [`${address.type} ${id}`] : []
    );
  });
  return [...unfinished].flatMap(([name, { operation, isStored }]) => {
    const address = changes.get(name)?.address;
    const object = isStored && address && !getObject(stored, operation.address)
      ? getObject(state, address)
      : undefined;
    return object && imported.includes(`${operation.address.type} ${objectId(object)}`) ? [operation] : [];
  });
}
