/** A window closes when no item has been added for this long. */
const QUIET_MS = 20;
/**
 * The longest that a window stays open. It is below the 50 ms that the manual promises, because timers fire late.
 */
const LONGEST_MS = 40;

export interface Window<Item> {
  add(item: Item): void;
  /** Passes the collected items, if there are any, to `onClose`. The next item opens a new window. */
  close(): void;
}

/**
 * Collects items that arrive within a short time window, and passes them to `onClose` together. A window never
 * waits for another caller, only for its timers, so it cannot deadlock. Once `signal` has fired, each item is
 * passed on at once.
 */
export function createWindow<Item>(onClose: (items: Item[]) => void, signal: AbortSignal): Window<Item> {
  let items: Item[] = [];
  let quiet: ReturnType<typeof setTimeout> | undefined;
  let longest: ReturnType<typeof setTimeout> | undefined;

  function close(): void {
    clearTimeout(quiet);
    clearTimeout(longest);
    signal.removeEventListener("abort", close);
    const collected = items;
    items = [];
    if (collected.length > 0) onClose(collected);
  }

  function add(item: Item): void {
    items.push(item);
    if (signal.aborted) return close();
    if (items.length === 1) {
      longest = setTimeout(close, LONGEST_MS);
      signal.addEventListener("abort", close);
    }
    clearTimeout(quiet);
    quiet = setTimeout(close, QUIET_MS);
  }

  return { add, close };
}
