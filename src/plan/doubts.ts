/**
 * Decides what a plan does about each operation that an earlier run left in doubt.
 *
 * | in doubt       | the plan                               | the doubt ends                           |
 * |----------------|----------------------------------------|------------------------------------------|
 * | update, delete | refreshed the object, or there is none | when the apply starts                    |
 * | create         | finishes it                            | with that create's result                |
 * | create         | has learnt that it left nothing        | when the apply starts                    |
 * | create         | has learnt its object, and uses that   | when the apply starts, which stores it   |
 * | create         | imports an object at its address       | when the apply starts                    |
 * | create         | creates the object again               | once that create has stored an object    |
 * | create         | finds another object at its address    | when the apply starts, after the warning |
 * | create         | leaves its address empty               | not by this plan, which warns            |
 */
import { formatInstance, formatObject, type InstanceAddress } from "../addresses/mod.ts";
import { warning } from "../diagnostics/mod.ts";
import { warn } from "../runtime/mod.ts";
import { getObject, objectId, type Operation } from "../state/mod.ts";
import type { CreateStatus } from "./cut_off/learn.ts";
import type { OpenCreate } from "./model.ts";
import type { Planning } from "./planning.ts";

/** What a plan does about the operations in doubt. */
export interface DoubtReview {
  /** The operations that applying the plan settles, with their addresses after its moves. */
  readonly settles: Operation[];
  /** The creates whose objects may exist outside the state, whether or not the plan settles them. */
  readonly openCreates: OpenCreate[];
}

function warnOfLearnt({ walk, state }: Planning, { address }: Operation): void {
  const object = getObject(state, address);
  if (object === undefined) return;
  const id = objectId(object);
  const detail =
    `An earlier run began to create ${formatInstance(address)} and was cut off. holdfast has found ` +
    `that object${id === undefined ? "" : ` (id ${id})`} and plans from there.`;
  warn(walk, warning("An unfinished create has left an object", detail));
}

function reviewCreate(
  planning: Planning,
  review: DoubtReview,
  operation: Operation,
  learnt: CreateStatus | undefined,
): void {
  const { address, id } = operation;
  const name = formatInstance(address);
  const change = planning.changes.get(name);
  if (change?.finishes === id) return;
  if (learnt?.kind === "settled" || change?.importing !== undefined) {
    return void review.settles.push(operation);
  }
  if (learnt?.kind === "adopted" || (learnt?.kind === "unfinished" && learnt.isStored)) {
    warnOfLearnt(planning, operation);
    // If the plan leaves the object alone, it stays tainted and in doubt, so that a later apply can still
    // finish it.
    if (learnt.kind === "adopted" || change !== undefined) review.settles.push(operation);
    return;
  }
  const isRepeated = change?.action.includes("create") ?? false;
  const isFilled = getObject(planning.state, address) !== undefined;
  if (isRepeated) planning.changes.set(name, { ...change!, mayExist: true });
  const { reason, found } = learnt?.kind === "unknown" ? learnt : { reason: undefined, found: undefined };
  review.openCreates.push({
    ...operation,
    reason,
    found,
    fate: isRepeated ? "repeated" : isFilled ? "filled" : "left",
  });
  if (isRepeated || (isFilled && planning.mode !== "refresh-only" && planning.includes(address))) {
    review.settles.push(operation);
  }
}

/** Applies the table above to each operation. `destinationOf` says where the configuration moves an address. */
export function reviewDoubts(
  planning: Planning,
  inDoubt: readonly Operation[],
  learnt: ReadonlyMap<string, CreateStatus>,
  destinationOf: (address: InstanceAddress) => InstanceAddress,
): DoubtReview {
  const review: DoubtReview = { settles: [], openCreates: [] };
  const isStored = ({ address, deposed }: Operation): boolean =>
    getObject(planning.state, address, deposed) !== undefined;
  for (const operation of inDoubt) {
    const moved = isStored(operation)
      ? operation
      : { ...operation, address: destinationOf(operation.address) };
    if (moved.action === "create") reviewCreate(planning, review, moved, learnt.get(moved.id));
    else if (!isStored(moved) || planning.refreshed.has(formatObject(moved))) review.settles.push(moved);
  }
  return review;
}
