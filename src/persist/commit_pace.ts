/**
 * How many writes may follow each other without a pause, if that many intervals have passed without a write.
 */
const BURST = 4;
/**
 * The share of an interval that an idle journal waits before it writes. Operations that began together tend
 * to end together, and can then share a write.
 */
const GATHERING_SHARE = 0.1;

/**
 * Limits the journal to one write every `intervalMs`, averaged over `BURST` writes, so that not every write
 * has to wait.
 */
export class CommitPace {
  readonly #intervalMs: number;
  readonly #startsMs: number[] = [];

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  /** How long the next write has to wait. `idle` says that none was under way when its first record came. */
  pauseMs(idle: boolean): number {
    const freeAtMs = (this.#startsMs.at(-BURST) ?? -Infinity) + BURST * this.#intervalMs;
    return Math.max(freeAtMs - performance.now(), idle ? GATHERING_SHARE * this.#intervalMs : 0);
  }

  noteWrite(): void {
    if (this.#startsMs.push(performance.now()) > BURST) this.#startsMs.shift();
  }
}
