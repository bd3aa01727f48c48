import type { Retry } from "../../storage/mod.ts";
import type { OpenRequest, Stored } from "../backend.ts";
import type { Lease } from "../remote/lease.ts";
import type { SnapshotWriter } from "../remote/local_journal.ts";
import { retryThroughOutage } from "../remote/outage.ts";
import { type HttpClient, httpStep } from "./client.ts";
import { PlainLock } from "./plain_lock.ts";
import { getState, postState, refuseChangedState, sameState } from "./state.ts";

/** One run's lock and snapshots on a server that knows only Terraform's protocol. */
export class PlainWriter implements SnapshotWriter {
  readonly #client: HttpClient;
  readonly #retry: Retry;
  readonly #urgent: AbortSignal;
  readonly #neverLost: AbortSignal = new AbortController().signal;
  #lock: PlainLock | undefined;
  #lease: Lease | undefined;
  /** What the server may hold. A write that got no answer may or may not have happened. */
  #expected: (Uint8Array | undefined)[] = [];
  #closed: boolean = false;

  private constructor(client: HttpClient, request: OpenRequest) {
    this.#client = client;
    this.#urgent = request.urgent;
    this.#retry = retryThroughOutage(client.location, request, client.timing);
  }

  static async open(client: HttpClient, request: OpenRequest, localJournal: string): Promise<PlainWriter> {
    await using stack = new AsyncDisposableStack();
    const writer = stack.use(new PlainWriter(client, request));
    if (client.settings.lock && request.lock) {
      writer.#lock = new PlainLock(client, request.lock, request, localJournal);
      writer.#lease = await writer.#lock.acquire();
    }
    stack.move();
    return writer;
  }

  get locked(): boolean {
    return this.#lease !== undefined;
  }

  get lost(): AbortSignal {
    return this.#lease?.lost ?? this.#neverLost;
  }

  #step<T>(doing: string, action: () => Promise<T>): Promise<T> {
    return httpStep(`${doing} ${this.#client.location}`, async () => {
      if (this.#closed) throw new Error("its lock has been released");
      return await action();
    });
  }

  /** Nothing is at stake yet, so a wrong address is reported as soon as the retry settings allow. */
  read(): Promise<Stored> {
    return this.#step("reading", async () => {
      const state = await this.#client.retrying(() => getState(this.#client), this.#urgent);
      if (this.#client.protocols !== undefined) {
        throw new Error("only some of its answers come from holdfast serve. Check the proxy, and try again");
      }
      this.#expected = [state];
      return { state };
    });
  }

  requireLock(): Promise<void> {
    return this.#step("checking the lock of", () =>
      this.#retry(async () => {
        if (this.#client.failing) await this.#lease?.verify();
        await this.#lease?.confirm();
      }));
  }

  async #replace(bytes: Uint8Array): Promise<void> {
    const found = await getState(this.#client);
    await this.#lease?.verify();
    if (this.#expected.length > 0 && !this.#expected.some((state) => sameState(state, found))) {
      refuseChangedState(this.#client.location);
    }
    if (!found || Buffer.compare(found, bytes) !== 0) {
      this.#expected = [found, bytes];
      await postState(this.#client, bytes, this.#lock?.info.ID);
    }
    this.#expected = [bytes];
  }

  writeState(bytes: Uint8Array): Promise<void> {
    return this.#step("writing", () => this.#retry(() => this.#replace(bytes)));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.#lock?.[Symbol.asyncDispose]();
  }
}
