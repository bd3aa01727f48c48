/** The engine on stores other than S3. `backendOn` is all that a backend has to supply. */
import { lockObject, objectBackend } from "../../src/backends/engine/mod.ts";
import { type ObjectStore, openObjectStore, type Retry, TransientError } from "../../src/storage/mod.ts";
import { storeMaker } from "../server/stores.ts";
import { temporaryFolder } from "../support/mod.ts";
import { backendConformance, leaseConformance } from "./conformance.ts";
import { QUICK } from "./settings.ts";

const freshStore = storeMaker();

/** `store` behind a network that fails while `isDown`. */
function behindNetwork(store: ObjectStore, retry: Retry, isDown: () => boolean): ObjectStore {
  const send = (method: "get" | "put" | "list" | "delete" | "deleteOne") => (...args) =>
    retry(() => isDown() ? Promise.reject(new TransientError("no route")) : store[method](...args));
  return {
    location: store.location,
    get: send("get"),
    put: send("put"),
    list: send("list"),
    delete: send("delete"),
    deleteOne: send("deleteOne"),
    async [Symbol.asyncDispose]() {},
  };
}

function backendOn(shared: ObjectStore, dataDir: string, isDown = () => false) {
  const location = `${shared.location}/app.tfstate`;
  return objectBackend({
    location,
    identity: location,
    key: "app.tfstate",
    lockPath: location,
    journalPermissions: "the right to write",
    dataDir,
    maxRetries: 2,
    timing: QUICK,
    clients(retry) {
      const store = behindNetwork(shared, retry, isDown);
      return { store, locks: [lockObject(store, "app.tflock")] };
    },
  });
}

for (const kind of ["folder", "postgres"] as const) {
  const create = async () => {
    const stack = new AsyncDisposableStack();
    const { path } = stack.use(await temporaryFolder());
    const { spec, env } = stack.use(await freshStore(kind));
    const store = stack.use(await openObjectStore(spec, { env, dir: path }));
    return {
      backend: () => backendOn(store, path),
      distant() {
        let down = false;
        const backend = backendOn(store, path, () => down);
        return Promise.resolve({ backend, cut: () => down = true, mend: () => down = false });
      },
      [Symbol.asyncDispose]: () => stack.disposeAsync(),
    };
  };
  backendConformance(`the engine on the ${kind} store`, create);
  leaseConformance(`the engine on the ${kind} store`, create);
}
