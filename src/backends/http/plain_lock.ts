/**
 * Terraform's protocol has no renewal, so the holder sends its LOCK again. What the server does with that decides:
 *
 * | the server                      | so                                                                   |
 * |---------------------------------|----------------------------------------------------------------------|
 * | accepts it                      | later ones carry a lease, which others see if the server stores them |
 * | refuses it and names the holder | no lease, but the holder learns when its lock is gone                |
 * | does anything else              | neither                                                              |
 */
import { type Lease, now } from "../remote/lease.ts";
import { encodeLeasedLock, type LeaseAttempt, type SeenLock } from "../remote/lease_wait.ts";
import { conflictIn, HttpLock, sendUnlock } from "./lock.ts";

/** How the server answers a second LOCK from the holder: the three rows of the table above. */
type RelockSupport = "accepted" | "refused" | "unanswered";

/** A lock on a server that knows only Terraform's protocol. The settings must have a `lock_address`. */
export class PlainLock extends HttpLock {
  protected readonly takeoverAdvice: string = "The next run in this folder takes it over. From elsewhere";
  #relock: RelockSupport = "unanswered";
  #renewal: number = 0;

  /** Returns undefined if the server granted the lock. */
  async #sendLock(): Promise<SeenLock | undefined> {
    const { client, info } = this;
    const body = this.#relock === "accepted"
      ? encodeLeasedLock(info, client.timing.leaseMs, ++this.#renewal)
      : JSON.stringify(info);
    return conflictIn(client, await client.send(client.settings.lock!, Buffer.from(body)));
  }

  async #attempt(expiredBeat: string | undefined): Promise<LeaseAttempt<void>> {
    this.mayHold = true;
    const seen = await this.#sendLock();
    if (!seen || seen.holder?.ID === this.info.ID) return { kind: "taken", lock: undefined };
    this.mayHold = false;
    const { holder, lease } = seen;
    if (!holder || !this.client.settings.unlock) return { kind: "held", holder };
    const expired = lease !== undefined && lease.beat === expiredBeat;
    if (!expired && !await this.hasExited(holder)) return { kind: "held", holder, lease };
    const other = await sendUnlock(this.client, holder);
    if (other?.holder?.ID === holder.ID) return { kind: "held", holder };
    await this.forget(holder);
    return { kind: "changed" };
  }

  /**
   * No LOCK carries a lease until this is known. One that cannot be renewed would expire while the run lives.
   */
  async #probe(): Promise<RelockSupport> {
    try {
      const seen = await this.client.retrying(() => this.#sendLock(), this.request.graceful);
      return !seen ? "accepted" : seen.holder ? "refused" : "unanswered";
    } catch {
      return "unanswered";
    }
  }

  protected async renew(): Promise<boolean> {
    if (this.#relock === "unanswered") return true;
    const seen = await this.#sendLock();
    // A server that refuses a second LOCK has accepted this one because somebody removed our lock.
    if (!seen) return this.#relock === "accepted";
    this.mayHold = seen.holder === undefined || seen.holder.ID === this.info.ID;
    return this.mayHold;
  }

  async acquire(): Promise<Lease> {
    await this.waitFor((expiredBeat) => this.#attempt(expiredBeat));
    const since = now();
    this.#relock = await this.#probe();
    const lease = this.startLease(since);
    if (this.#relock === "accepted") await this.client.retrying(() => lease.verify(), this.request.graceful);
    return lease;
  }

  /** Some servers remove any lock on any UNLOCK, so it is sent only for a lock that still seems ours. */
  protected async release(): Promise<void> {
    if (!this.client.settings.unlock) this.mayHold = false;
    if (!this.mayHold || !this.lease) return;
    await this.client.retrying(async (tried) => {
      if (!this.lease?.lost.aborted) await this.renew();
      if (!this.mayHold) return;
      // If the first UNLOCK worked and only its reply was lost, some servers answer the retry with an error.
      await sendUnlock(this.client, this.info).catch((thrown) => {
        if (tried === 0 || this.client.failing) throw thrown;
      });
    }, this.request.urgent);
    this.mayHold = false;
  }
}
