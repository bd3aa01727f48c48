import { sleep } from "../../abort/mod.ts";
import { coreLog, fail, messageOf } from "../../diagnostics/mod.ts";

const RENEWALS_PER_LEASE = 6;
/** The holder relies on its lease for only this share of the duration, since clocks run at different speeds. */
const TRUSTED_SHARE = 2 / 3;

/**
 * A time by both clocks. The monotonic clock stands still while a machine sleeps, and the wall clock can be
 * set back.
 */
export interface Timestamp {
  readonly monotonicMs: number;
  readonly wallMs: number;
}

export function now(): Timestamp {
  return { monotonicMs: performance.now(), wallMs: Date.now() };
}

function elapsedMs(since: Timestamp): number {
  return Math.max(performance.now() - since.monotonicMs, Date.now() - since.wallMs);
}

export interface LeaseOptions {
  readonly location: string;
  readonly leaseMs: number;
  /** A moment before the request that took the lock was sent. */
  readonly since: Timestamp;
  /** Renews the lease on the condition that the lock is still this run's, and returns whether it was. */
  renew(): Promise<boolean>;
}

/**
 * The holder's side of a lease: renews it until disposed. A lease that could not be renewed in time is not
 * yet lost, since nobody may have wanted it, but it is not trusted until a renewal has succeeded.
 */
export class Lease implements AsyncDisposable {
  readonly #options: LeaseOptions;
  readonly #lost: AbortController = new AbortController();
  readonly #ended: AbortController = new AbortController();
  #renewedAt: Timestamp;
  #renewing: Promise<void> | undefined;

  constructor(options: LeaseOptions) {
    this.#options = options;
    this.#renewedAt = options.since;
    void this.#keepAlive();
  }

  /** Fires when the lock is known to be lost, with a message as its reason. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async #keepAlive(): Promise<void> {
    const { signal } = this.#ended;
    while (true) {
      await sleep(this.#options.leaseMs / RENEWALS_PER_LEASE, signal);
      if (signal.aborted) return;
      await this.#renew().catch((thrown) => coreLog().warn?.(`renewing the lease: ${messageOf(thrown)}`));
    }
  }

  #renew(): Promise<void> {
    const sentAt = now();
    return this.#renewing ??= this.#options.renew().then((held) => {
      if (held) this.#renewedAt = sentAt;
      else this.lose();
    }).finally(() => this.#renewing = undefined);
  }

  #requireHeld(): void {
    const { location } = this.#options;
    if (this.lost.aborted) {
      fail(
        "The state lock was lost",
        `The lock of ${location} was taken over or removed, so this run writes nothing more to it. ` +
          "Run a new plan when the other run has ended.",
      );
    }
    if (this.#ended.signal.aborted) fail("The state is closed", `The lock of ${location} has been released.`);
  }

  /** Marks the lock as lost, for example when a write shows that another run has taken over. */
  lose(): void {
    this.#ended.abort();
    this.#lost.abort("the state lock was lost");
  }

  /** Rejects unless the lock is held. It costs no request while the lease is trusted. */
  async confirm(): Promise<void> {
    this.#requireHeld();
    if (elapsedMs(this.#renewedAt) >= this.#options.leaseMs * TRUSTED_SHARE) await this.verify();
  }

  /** Rejects unless the store shows, after this call began, that the lock is held. */
  async verify(): Promise<void> {
    await this.#renewing?.catch(() => {});
    this.#requireHeld();
    await this.#renew();
    this.#requireHeld();
  }

  /** Ends the renewals, and waits for one that is under way. The caller then releases the lock. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#ended.abort();
    await this.#renewing?.catch(() => {});
  }
}
