import { fail } from "../../diagnostics/mod.ts";
import type { HttpReply } from "../../platform/network/http.ts";
import { type Lease, now, type Timestamp } from "../remote/lease.ts";
import { decodeLock, encodeLeasedLock, type LeaseAttempt } from "../remote/lease_wait.ts";
import { displayUrl, type HttpClient } from "./client.ts";
import { HttpLock, sendUnlock } from "./lock.ts";
import { call, LOCK_GONE, LOCKED, unlockRoute } from "./routes.ts";

/** With another `lock_address`, Terraform and OpenTofu would take a lock that does not exclude holdfast. */
function refuseOtherLock({ settings: { address, lock }, location }: HttpClient): void {
  const normalized = (url: URL): string => displayUrl(url).replace(/\/$/, "");
  if (!lock || normalized(lock.url) === normalized(address)) return;
  fail(
    "Invalid http backend setting",
    `holdfast serve keeps the lock of ${location} at that same address, but "lock_address" is ` +
      `${displayUrl(lock.url)}. Give "lock_address" and "unlock_address" the value of "address".`,
  );
}

/** A lock on `holdfast serve`, which checks the condition of each takeover, renewal and release. */
export class ServedLock extends HttpLock {
  protected readonly takeoverAdvice: string =
    "The next run takes it over when its lease has ended. To spare it the wait";
  #renewal: number = 0;

  #send(route: "lock" | "renew", refusal: number, over?: string): Promise<HttpReply> {
    const body = Buffer.from(encodeLeasedLock(this.info, this.client.timing.leaseMs, this.#renewal++));
    return call(this.client, { method: "POST", route, query: { over }, body }, [refusal]);
  }

  async #attempt(over: string | undefined): Promise<LeaseAttempt<Timestamp>> {
    const since = now();
    this.mayHold = true;
    const reply = await this.#send("lock", LOCKED, over);
    if (reply.status !== LOCKED) return { kind: "taken", lock: since };
    this.mayHold = false;
    const { holder, lease } = decodeLock(new TextDecoder().decode(reply.body));
    if (!holder || !await this.hasExited(holder)) return { kind: "held", holder, lease };
    await sendUnlock(this.client, holder, unlockRoute(this.client));
    await this.forget(holder);
    return { kind: "changed" };
  }

  async acquire(): Promise<Lease> {
    refuseOtherLock(this.client);
    return this.startLease(await this.waitFor((expiredBeat) => this.#attempt(expiredBeat)));
  }

  protected async renew(): Promise<boolean> {
    return (await this.#send("renew", LOCK_GONE)).status !== LOCK_GONE;
  }

  protected async release(): Promise<void> {
    const { client } = this;
    if (this.mayHold && !this.lease?.lost.aborted) {
      await client.retrying(() => sendUnlock(client, this.info, unlockRoute(client)), this.request.urgent);
    }
    this.mayHold = false;
  }
}
