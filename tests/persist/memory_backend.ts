import type { Backend, Pacing, Stored } from "../../src/backends/mod.ts";
import { plainCodec } from "../../src/state/mod.ts";
import { idsIn } from "../support/store.ts";

/** A store whose content a test can read and set, and whose calls it can delay or fail. */
export class MemoryStore {
  state?: Uint8Array;
  journal?: Uint8Array;
  archive?: Uint8Array;
  backupLocation?: string;
  locked = false;
  lost = new AbortController();
  /** The calls that took effect. */
  log: string[] = [];
  before: (call: string) => unknown = () => {};

  constructor(state?: Uint8Array) {
    this.state = state;
  }

  /** What a crash at this moment would leave. */
  crashed(): MemoryStore {
    return Object.assign(new MemoryStore(this.state), { journal: this.journal });
  }

  stored() {
    const state = plainCodec.decode(this.state!, "state");
    return { serial: state.serial, ids: idsIn(state) };
  }

  count(call: string): number {
    return this.log.filter((logged) => logged === call).length;
  }

  backend(pacing: Partial<Pacing> = {}): Backend {
    const read = (): Promise<Stored> =>
      Promise.resolve({
        state: this.state,
        journal: this.journal && { bytes: this.journal, location: "the-journal" },
        backupLocation: this.backupLocation,
      });
    const call = async (name: string, effect: () => unknown) => {
      await this.before(name);
      this.log.push(name);
      effect();
    };
    return {
      location: "the-state",
      pacing: { snapshotDelayMs: 20_000, snapshotTimeShare: 1, commitIntervalMs: 0, ...pacing },
      read,
      forceUnlock: () => call("unlock", () => this.locked = false),
      open: () => {
        this.locked = true;
        return Promise.resolve({
          lost: this.lost.signal,
          read,
          writeState: (bytes) => call("state", () => this.state = bytes),
          startJournal: (bytes) => call("journal", () => this.journal = bytes),
          appendJournal: (bytes) =>
            call("journal", () => this.journal = Buffer.concat([this.journal!, bytes])),
          removeJournal: () => call("remove", () => this.journal = undefined),
          archiveJournal: (_, bytes) => call("archive", () => this.archive = bytes).then(() => "the-archive"),
          [Symbol.asyncDispose]: () => call("unlock", () => this.locked = false),
        });
      },
    };
  }
}
