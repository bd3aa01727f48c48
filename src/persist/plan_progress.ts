import { formatInstance } from "../addresses/mod.ts";
import {
  diffStates,
  type Entry,
  type Operation,
  type PlanProgress,
  type State,
  storedObjects,
} from "../state/mod.ts";
import { changesOf, fingerprintOf, slotOf } from "./slots.ts";

/** Follows the entries of a journal, and keeps the progress of the saved plan that they belong to. */
export class PlanTracker {
  #plan:
    | { readonly id: string; readonly slots: Map<string, string | null>; readonly done: Set<string> }
    | undefined;
  #running: boolean = false;

  get progress(): PlanProgress | undefined {
    const plan = this.#plan;
    return plan && { id: plan.id, slots: Object.fromEntries(plan.slots), done: [...plan.done] };
  }

  /** `open` has the operations in doubt as they were before this entry. */
  track(entry: Entry, open: ReadonlyMap<string, Operation>): void {
    if (entry.kind === "plan") {
      const { progress, running = false } = entry;
      this.#plan = progress &&
        { id: progress.id, slots: new Map(Object.entries(progress.slots)), done: new Set(progress.done) };
      this.#running = running;
    }
    if (!this.#plan || !this.#running) return;
    const objects = changesOf(entry).filter((change) => change.kind === "object");
    for (const change of objects) this.#plan.slots.set(slotOf(change), fingerprintOf(change)?.digest ?? null);
    const operation = entry.kind === "result" ? open.get(entry.id) : undefined;
    const isDone = entry.kind === "result" &&
      (operation?.action === "create" ? objects.length > 0 : !entry.failed);
    if (operation && operation.action !== "delete" && isDone) {
      this.#plan.done.add(`${operation.action} ${formatInstance(operation.address)}`);
    }
  }

  /** Stops counting entries as the plan's work, until a `plan` entry says that it is running again. */
  pause(): void {
    this.#running = false;
  }
}

/**
 * The slots that someone other than the plan's own runs has changed. In those, `state` differs from `base`
 * with the work of `progress` applied.
 */
export function foreignChanges(base: State, progress: Pick<PlanProgress, "slots">, state: State): string[] {
  const own = new Map(Object.entries(progress.slots));
  const digests = new Map<string, string | null>();
  for (const stored of storedObjects(state)) {
    const change = { kind: "object", ...stored } as const;
    if (own.has(slotOf(change))) digests.set(slotOf(change), fingerprintOf(change)!.digest);
  }
  const others = diffStates(base, state).filter(({ kind }) => kind === "object").map(slotOf).filter((slot) =>
    !own.has(slot)
  );
  return [
    ...others,
    ...[...own].filter(([slot, digest]) => (digests.get(slot) ?? null) !== digest).map(([slot]) => slot),
  ].sort();
}
