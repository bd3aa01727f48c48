import { diagnosticsOf, fail, warning } from "../../diagnostics/mod.ts";
import type { HttpReply } from "../../platform/network/http.ts";
import type { OpenRequest } from "../backend.ts";
import type { LockInfo } from "../lock_info.ts";
import { Lease, type Timestamp } from "../remote/lease.ts";
import { decodeLock, type LeaseAttempt, type SeenLock, waitForLease } from "../remote/lease_wait.ts";
import { type HttpClient, httpStep, succeeded } from "./client.ts";
import { createHolderFile, holderHasExited, removeHolderFile } from "./holder_file.ts";
import type { Endpoint } from "./settings.ts";

/** Reads the reply to a LOCK or UNLOCK. Returns undefined for a success, and the other holder for a conflict. */
export function conflictIn(client: HttpClient, reply: HttpReply): SeenLock | undefined {
  if (reply.status === 409 || reply.status === 423) return decodeLock(new TextDecoder().decode(reply.body));
  if (!succeeded(reply)) throw new Error(client.describe(reply));
}

/** Returns undefined if the server removed the lock, and otherwise what it says of the holder. */
export async function sendUnlock(
  client: HttpClient,
  info: LockInfo,
  unlock: Endpoint | undefined = client.settings.unlock,
): Promise<SeenLock | undefined> {
  if (!unlock) fail("Cannot unlock the state", `No unlock_address is set for ${client.location}.`);
  return conflictIn(client, await client.send(unlock, Buffer.from(JSON.stringify(info))));
}

/**
 * One run's lock on an http server: the wait for it, the holder file, the lease and the release. `PlainLock` and
 * `ServedLock` supply the requests.
 */
export abstract class HttpLock implements AsyncDisposable {
  readonly info: LockInfo;
  protected readonly client: HttpClient;
  protected readonly request: OpenRequest;
  /** Set once the lock has been taken. */
  protected lease: Lease | undefined;
  /** False only when there is known to be nothing to release. */
  protected mayHold: boolean = false;
  /** For the warning if the release fails: who takes the lock over, and the start of the advice to force it. */
  protected abstract readonly takeoverAdvice: string;
  readonly #localJournal: string;
  #holderFile: Disposable | undefined;

  constructor(client: HttpClient, info: LockInfo, request: OpenRequest, localJournal: string) {
    this.info = info;
    this.client = client;
    this.request = request;
    this.#localJournal = localJournal;
  }

  /** Waits for the lock, and starts to renew it. */
  abstract acquire(): Promise<Lease>;
  /** Returns whether the lock is still this run's. */
  protected abstract renew(): Promise<boolean>;
  /** Releases the lock if this run may hold it, and clears `mayHold`. */
  protected abstract release(): Promise<void>;

  /** Repeats `attempt` as `waitForLease` describes, each time with the retries of the backend's settings. */
  protected async waitFor<T>(
    attempt: (expiredBeat: string | undefined) => Promise<LeaseAttempt<T>>,
  ): Promise<T> {
    const { client, request } = this;
    this.#holderFile = await createHolderFile(this.#localJournal, this.info.ID);
    return await waitForLease(
      client.location,
      request,
      client.timing,
      (expiredBeat) => client.retrying(() => attempt(expiredBeat), request.graceful),
    );
  }

  protected startLease(since: Timestamp): Lease {
    const { location, timing } = this.client;
    return this.lease = new Lease({ location, leaseMs: timing.leaseMs, since, renew: () => this.renew() });
  }

  /** Whether `holder` was a run in this same folder, whose process has ended. */
  protected hasExited(holder: LockInfo): Promise<boolean> {
    return holderHasExited(this.#localJournal, holder.ID);
  }

  protected forget(holder: LockInfo): Promise<void> {
    return removeHolderFile(this.#localJournal, holder.ID);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.lease?.[Symbol.asyncDispose]();
    await httpStep(`unlocking ${this.client.location}`, () => this.release()).catch((thrown) => {
      if (!this.lease) return;
      this.request.onWarning(warning(
        "The state lock was not released",
        `${
          diagnosticsOf(thrown)[0]?.detail
        } ${this.takeoverAdvice}, run "holdfast force-unlock ${this.info.ID}".`,
      ));
    });
    this.#holderFile?.[Symbol.dispose]();
    if (!this.mayHold) await this.forget(this.info);
  }
}
