/** A throttled call cuts the rate to this share of the rate in use. */
const CUT = 0.7;
/** Each answered call adds this many calls a second, so a rate that is in full use grows by about this share in a second. */
const GROWTH = 0.1;
const LOWEST_PER_SECOND = 1;
const MEASURED_MS = 1000;
/** Timers fire late, and the calls that this delayed may catch up. */
const SLACK_MS = 20;

/** A limit on calls per second that adapts to throttling. There is no limit until a call is throttled. */
export class AdaptiveRate {
  #perSecond = Infinity;
  #nextMs = -Infinity;
  #cuts = 0;
  readonly #recentStartsMs: number[] = [];

  /** How long until the next call may start. */
  waitMs(): number {
    return Math.max(0, this.#nextMs - performance.now());
  }

  /** Notes that a call starts. The caller tells the returned function whether the call was throttled. */
  start(): (throttled: boolean) => void {
    const nowMs = performance.now();
    const recent = this.#recentStartsMs;
    recent.push(nowMs);
    while (recent[0]! <= nowMs - MEASURED_MS) recent.shift();
    this.#nextMs = Math.max(this.#nextMs, nowMs - SLACK_MS) + 1000 / this.#perSecond;
    const cuts = this.#cuts;
    return (throttled) => {
      // A call that left before the last cut says nothing about the rate since.
      if (cuts !== this.#cuts) return;
      if (throttled) this.#cut();
      else this.#perSecond += GROWTH;
    };
  }

  #cut(): void {
    const inUse = Math.min(this.#perSecond, this.#recentStartsMs.length * 1000 / MEASURED_MS);
    this.#perSecond = Math.max(LOWEST_PER_SECOND, inUse * CUT);
    this.#nextMs = performance.now() + 1000 / this.#perSecond;
    this.#cuts++;
  }
}
