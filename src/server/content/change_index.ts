/** Which versions of a state changed each of its objects and outputs. It holds names, and no values. */
import { changedAttributes, sameItem, type StateItems } from "./items.ts";

export type ItemChange =
  | { readonly kind: "added" | "removed" }
  | { readonly kind: "changed"; readonly attributes: readonly string[] };

/** Each version from `first` to `last` made the change that has this position in `changes`. */
type Span = [first: number, last: number, change: number];

/** The index as it is stored. */
export interface StoredChanges {
  /** The number of the last version or deletion in the index, and that version's blob. */
  readonly through: number;
  readonly blob?: string;
  /** The versions that could not be read. */
  readonly unreadable: readonly number[];
  readonly changes: readonly ItemChange[];
  /** An item that is there but has no change on record has no spans. */
  readonly items: readonly (readonly [name: string, spans: readonly Span[]])[];
}

export interface NumberedChange {
  readonly number: number;
  readonly change: ItemChange;
}

/** The changes of one item from version `oldest` on, newest first. Undefined if the index does not know it. */
export function changesIn(index: StoredChanges, name: string, oldest: number): NumberedChange[] | undefined {
  return index.items.find(([each]) => each === name)?.[1].flatMap(([first, last, change]) =>
    Array.from(
      { length: last - first + 1 },
      (_, step) => ({ number: first + step, change: index.changes[change]! }),
    )
  ).filter(({ number }) => number >= oldest).reverse();
}

/** Undefined if the item is the same in both. */
export function changeOf(name: string, before: StateItems, after: StateItems): ItemChange | undefined {
  const [old, next] = [before.get(name), after.get(name)];
  if (!old || !next) return old === next ? undefined : { kind: old ? "removed" : "added" };
  return sameItem(old, next) ? undefined : { kind: "changed", attributes: changedAttributes(old, next) };
}

/** Extends an index. It leaves out what `stored` says of the versions before `oldest`. */
export class ChangeIndexBuilder {
  readonly #unreadable: number[];
  /** The position of each distinct change, by its JSON. */
  readonly #changes: Map<string, number> = new Map();
  readonly #items: Map<string, Span[]> = new Map();

  constructor(stored: StoredChanges | undefined, oldest: number) {
    this.#unreadable = stored?.unreadable.filter((number) => number >= oldest) ?? [];
    const positions: number[] = [];
    for (const [name, spans] of stored?.items ?? []) {
      const kept = spans.filter(([, last]) => last >= oldest).map((
        [first, last, change],
      ): Span => [first, last, positions[change] ??= this.#positionOf(stored!.changes[change]!)]);
      if (kept.length > 0) this.#items.set(name, kept);
    }
  }

  #positionOf(change: ItemChange): number {
    const json = JSON.stringify(change);
    if (!this.#changes.has(json)) this.#changes.set(json, this.#changes.size);
    return this.#changes.get(json)!;
  }

  /** `before` or `after` is undefined if that version cannot be read, and then no change is known. */
  add(number: number, before: StateItems | undefined, after: StateItems | undefined): void {
    if (!after) return void this.#unreadable.push(number);
    for (const name of new Set([...after.keys(), ...before?.keys() ?? []])) {
      const spans = this.#items.get(name) ?? [];
      this.#items.set(name, spans);
      const change = before && changeOf(name, before, after);
      if (!change) continue;
      const [position, latest] = [this.#positionOf(change), spans.at(-1)];
      if (latest?.[1] === number - 1 && latest[2] === position) latest[1] = number;
      else spans.push([number, number, position]);
    }
  }

  stored(through: number, blob: string | undefined): StoredChanges {
    const changes = [...this.#changes.keys()].map((json): ItemChange => JSON.parse(json));
    return { through, blob, unreadable: this.#unreadable, changes, items: [...this.#items] };
  }
}
