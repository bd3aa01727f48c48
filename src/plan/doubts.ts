/**
 * Decides what a plan does about each operation that an earlier run left in doubt.
 *
 * | in doubt       | the plan                               | the doubt ends                           |
 * |----------------|----------------------------------------|------------------------------------------|
 * | update, delete | refreshed the object, or there is none | when the apply starts                    |
 * | create         | imports an object at its address       | when the apply starts                    |
 * | create         | creates the object again               | once that create has stored an object    |
 * | create         | finds another object at its address    | when the apply starts, after the warning |
 * | create         | leaves its address empty               | not by this plan, which warns            |
 */
import { formatInstance, type InstanceAddress } from "../addresses/mod.ts";
import { warning } from "../diagnostics/mod.ts";
import { warn } from "../runtime/mod.ts";
import { getObject, type Operation } from "../state/mod.ts";
import { objectName, type Planning } from "./planning.ts";

/** Whether applying the plan settles a create in doubt at `address`. */
function reviewCreate(planning: Planning, address: InstanceAddress): boolean {
  const name = formatInstance(address);
  const change = planning.changes.get(name);
  if (change?.importing !== undefined) return true;
  if (change?.action.includes("create")) {
    planning.changes.set(name, { ...change, mayExist: true });
    return true;
  }
  const isFilled = getObject(planning.state, address) !== undefined;
  const advice = isFilled
    ? "The state has an object at that address, which may be another one. If there are two, no state knows " +
      "of the second: look for it, and import or delete it. An apply says this only once."
    : "This plan does not create it again. If that object exists, no state knows of it: look for it, and " +
      `import or delete it. Then end the doubt with "holdfast state rm ${name}".`;
  const detail = `An earlier run began to create ${name} and never learnt the result. ${advice}`;
  warn(planning.walk, warning("An object may exist that is not tracked", detail));
  return isFilled && planning.mode !== "refresh-only" && planning.includes(address);
}

/**
 * Returns the operations that applying the plan settles, with their addresses after the plan's moves.
 * `destinationOf` says where the configuration moves an address.
 */
export function reviewDoubts(
  planning: Planning,
  inDoubt: readonly Operation[],
  destinationOf: (address: InstanceAddress) => InstanceAddress,
): Operation[] {
  return inDoubt.flatMap((operation) => {
    const stayed = getObject(planning.state, operation.address, operation.deposed) !== undefined;
    const moved = stayed ? operation : { ...operation, address: destinationOf(operation.address) };
    const isSettled = operation.action === "create" ? reviewCreate(planning, moved.address) : (
      getObject(planning.state, moved.address, moved.deposed) === undefined ||
      planning.refreshed.has(objectName(moved))
    );
    return isSettled ? [moved] : [];
  });
}
