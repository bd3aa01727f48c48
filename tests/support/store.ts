/** Small states, entries and sessions for the tests of the storage layers. */
import { type Abort, createAbort } from "../../src/abort/mod.ts";
import { BUILTIN_PROVIDER, formatInstance, parseInstance } from "../../src/addresses/mod.ts";
import { type Backend, newLockInfo, type OpenRequest } from "../../src/backends/mod.ts";
import { openSession, type Session, type SessionOptions } from "../../src/persist/mod.ts";
import {
  applyChange,
  emptyState,
  type Entry,
  type ObjectChange,
  objectId,
  type Operation,
  plainCodec,
  type State,
  type StateEvent,
  type StoredObject,
  storedObjects,
} from "../../src/state/mod.ts";

export const bytesOf = (text: string) => new TextEncoder().encode(text);
export const textOf = (bytes: Uint8Array | undefined) => bytes && new TextDecoder().decode(bytes);

/** `name` is what follows `terraform_data.`. */
export const addressOf = (name: string) => parseInstance(`terraform_data.${name}`)!;

export function objectWith(id: string, more: Partial<StoredObject> = {}): StoredObject {
  return {
    tainted: false,
    schemaVersion: 0,
    attributesJson: JSON.stringify({ id, input: null, output: null, triggers_replace: null }),
    sensitivePaths: [],
    dependencies: [],
    createBeforeDestroy: false,
    ...more,
  };
}

export function put(name: string, object: string | StoredObject | null, deposed?: string): ObjectChange {
  return {
    kind: "object",
    address: addressOf(name),
    ...deposed && { deposed },
    provider: { module: [], provider: BUILTIN_PROVIDER },
    object: typeof object === "string" ? objectWith(object) : object,
  };
}

export function stateWith(ids: Record<string, string>, serial = 1, lineage = "first"): State {
  const state = { ...emptyState(), serial, lineage };
  for (const [name, id] of Object.entries(ids)) applyChange(state, put(name, id));
  return state;
}

export const stateBytes = (...args: Parameters<typeof stateWith>) => plainCodec.encode(stateWith(...args));

/** The reverse of `stateWith`. A deposed object's key follows its name. */
export function idsIn(state: State): Record<string, string | undefined> {
  return Object.fromEntries([...storedObjects(state)].map(({ address, deposed, object }) => [
    formatInstance(address).replace("terraform_data.", "") + (deposed ? ` ${deposed}` : ""),
    objectId(object),
  ]));
}

export function intent(name: string, action: Operation["action"] = "create"): Entry {
  return { kind: "intent", operation: { id: name, address: addressOf(name), action } };
}

export function result(name: string, id: string | null): Entry {
  return { kind: "result", id: name, failed: false, changes: [put(name, id)] };
}

export function openRequest(more: Partial<OpenRequest> = {}): OpenRequest {
  const { graceful, urgent } = createAbort();
  const lock = newLockInfo("OperationTypeApply");
  return { lock, lockTimeoutMs: 0, graceful, urgent, onWait() {}, onWarning() {}, ...more };
}

export function openFor(backend: Backend, more: Partial<SessionOptions> = {}): Promise<Session> {
  const abort: Abort = createAbort();
  const defaults = { operation: "OperationTypeApply", lock: true, lockTimeoutMs: 0, abort, onNotice() {} };
  return openSession(backend, { ...defaults, ...more });
}

/** Plays the executor: `send` resolves with the acknowledgement, and `end` with the outcome of `record`. */
export function startRecording(session: Session) {
  let controller: ReadableStreamDefaultController<StateEvent>;
  const recorded = session.record(new ReadableStream({ start: (given) => void (controller = given) }));
  recorded.catch(() => {});
  return {
    send: (entry: Entry) =>
      new Promise<void>((acknowledge, refuse) => controller.enqueue({ entry, acknowledge, refuse })),
    end(failure?: Error) {
      if (failure) controller.error(failure);
      else controller.close();
      return recorded;
    },
  };
}
