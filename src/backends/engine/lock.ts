import { fail } from "../../diagnostics/mod.ts";
import { unlessDenied } from "../../storage/mod.ts";
import type { OpenRequest } from "../backend.ts";
import { describeLock, type LockInfo } from "../lock_info.ts";
import { Lease, now } from "../remote/lease.ts";
import {
  decodeLock,
  encodeLeasedLock,
  type LeaseAttempt,
  type SeenLock,
  waitForLease,
} from "../remote/lease_wait.ts";
import type { Timing } from "../remote/timing.ts";
import type { LockContent, LockRecord } from "./lock_record.ts";

export interface HeldLock {
  readonly lease: Lease;
  /** The ids of the locks that were taken over. */
  readonly predecessors: readonly string[];
  release(): Promise<void>;
}

/** What one run has written to the lock records. It holds the lock only while all of them name it. */
class LockClaim {
  readonly #info: LockInfo;
  readonly #leaseMs: number;
  readonly #held: Map<LockRecord, LockContent> = new Map();
  #writes: number = 0;

  constructor(info: LockInfo, leaseMs: number) {
    this.#info = info;
    this.#leaseMs = leaseMs;
  }

  /** Reads the record, if it names this run. A write that timed out may have changed it since the last reply. */
  async #ownContent(record: LockRecord): Promise<LockContent | undefined> {
    const found = await unlessDenied(record.read());
    return found && decodeLock(found.text).holder?.ID === this.#info.ID ? found : undefined;
  }

  async write(record: LockRecord, over: LockContent | undefined): Promise<boolean> {
    const written = await record.write(encodeLeasedLock(this.#info, this.#leaseMs, this.#writes++), over);
    if (written) this.#held.set(record, written);
    return written !== undefined;
  }

  async renew(): Promise<boolean> {
    for (const [record, content] of this.#held) {
      if (await this.write(record, content)) continue;
      const own = await this.#ownContent(record);
      if (!own || !await this.write(record, own)) return false;
    }
    return true;
  }

  /** Tries every record even if one fails, since each one that is left blocks Terraform and OpenTofu. */
  async release(): Promise<void> {
    await using stack = new AsyncDisposableStack();
    for (const record of this.#held.keys()) {
      stack.defer(async () => {
        const own = await this.#ownContent(record);
        if (own) await record.remove(own);
      });
    }
    this.#held.clear();
  }
}

/** Several records count as one lease, which is alive as long as any of them is renewed. */
function combined(locks: readonly SeenLock[]): SeenLock {
  const leases = locks.flatMap(({ lease }) => lease ?? []);
  return locks.find(({ lease }) => !lease) ?? {
    holder: locks[0]!.holder,
    lease: {
      beat: leases.map(({ beat }) => beat).join(),
      durationMs: Math.max(...leases.map(({ durationMs }) => durationMs)),
    },
  };
}

/** Takes the records in order, as Terraform and OpenTofu do, and takes over a lease that has expired. */
export function acquireLock(
  records: readonly LockRecord[],
  info: LockInfo,
  location: string,
  request: OpenRequest,
  timing: Timing,
): Promise<HeldLock> {
  const { leaseMs } = timing;
  const claim = new LockClaim(info, leaseMs);
  return waitForLease(location, request, timing, async (expiredBeat): Promise<LeaseAttempt<HeldLock>> => {
    // A store may deny a read only because the key is missing. The conditional write will show that.
    const contents = await Promise.all(records.map((record) => unlessDenied(record.read())));
    const others = contents.flatMap((content) => content ? decodeLock(content.text) : [])
      .filter(({ holder }) => holder?.ID !== info.ID);
    if (others.length > 0) {
      const seen = combined(others);
      if (!seen.lease || seen.lease.beat !== expiredBeat) return { kind: "held", ...seen };
    }
    const since = now();
    await using undo = new AsyncDisposableStack();
    undo.defer(() => claim.release());
    for (const [index, record] of records.entries()) {
      if (!await claim.write(record, contents[index])) return { kind: "changed" };
    }
    undo.move();
    const lease = new Lease({ location, leaseMs, since, renew: () => claim.renew() });
    const release = async (): Promise<void> => {
      await lease[Symbol.asyncDispose]();
      await claim.release();
    };
    const predecessors = others.flatMap(({ holder }) => holder?.ID ?? []);
    return { kind: "taken", lock: { lease, predecessors, release } };
  });
}

/** Implements `force-unlock`. Returns whether the holder was a holdfast run, which must then be fenced. */
export async function removeLock(
  records: readonly LockRecord[],
  id: string,
  location: string,
): Promise<boolean> {
  const read = await Promise.all(records.map(async (record) => ({ record, content: await record.read() })));
  const found = read.flatMap(({ record, content }) =>
    content ? { record, content, ...decodeLock(content.text) } : []
  );
  const matching = found.filter(({ holder }) => holder?.ID === id);
  if (matching.length === 0) {
    const holder = found[0]?.holder;
    const problem = found.length === 0
      ? `${location} is not locked.`
      : holder
      ? `The lock of ${location} does not have the id "${id}".\n\n${describeLock(holder)}`
      : `The lock of ${location} has no readable description. Remove its object or item yourself.`;
    fail("Failed to unlock state", problem);
  }
  for (const { record, content } of matching.reverse()) {
    await record.remove(content);
    // A holder that still runs may have renewed it in between.
    const renewed = await unlessDenied(record.read());
    if (renewed && decodeLock(renewed.text).holder?.ID === id) await record.remove(renewed);
  }
  return matching.some(({ lease }) => lease !== undefined);
}
