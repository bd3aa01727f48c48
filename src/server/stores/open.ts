import { resolve } from "node:path";
import { pgStorage, s3Storage, type Storage, type StorageOptions } from "../../backends/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { processEnvironment } from "../../system/mod.ts";
import { openFolder } from "./folder.ts";
import { checkFormat } from "./format.ts";
import type { Item, Key, Store } from "./store.ts";

/** `env` and `dir` are by default those of the process. */
export type StoreOptions = Partial<StorageOptions>;

const KEY = /^(?=.{1,400}$)[a-z0-9_-]{1,100}(\/[a-z0-9_-]{1,100})*$/;

function checked(key: Key): Key {
  if (KEY.test(key)) return key;
  throw new Error(`${JSON.stringify(key)} is not a key of the store`);
}

function openStorage(spec: string, options: StorageOptions): Promise<Storage> {
  if (/^postgres(ql)?:\/\//.test(spec)) return pgStorage(spec, options);
  if (spec.startsWith("s3://")) return s3Storage(spec, options);
  // One letter is a drive. A mistyped address must not become a folder, with the password in its name.
  const scheme = /^([a-z][a-z0-9+.-]+):/i.exec(spec)?.[1];
  const hasUser = spec.slice(0, spec.lastIndexOf("@") + 1).includes("://");
  if (scheme === undefined && !hasUser && !/^$|^\w+\s*=.*\s\w+\s*=/.test(spec)) {
    return openFolder(resolve(options.dir, spec));
  }
  return fail(
    "Unsupported store",
    `${scheme ? `This "${scheme}:" address is not supported. ` : ""}A store is a folder, ` +
      "postgres://HOST/DATABASE or s3://BUCKET/PREFIX.",
  );
}

/** `spec` is a folder, `postgres://…` or `s3://BUCKET/PREFIX`. A store that is new or empty is set up. */
export async function openStore(spec: string, options: StoreOptions = {}): Promise<Store> {
  const { env = processEnvironment(), dir = Deno.cwd(), timing } = options;
  await using stack = new AsyncDisposableStack();
  const storage = stack.use(await openStorage(spec, { env, dir, timing }));
  await checkFormat(storage);
  stack.move();
  return {
    location: storage.location,
    get: async (key: Key): Promise<Item | undefined> => await storage.get(checked(key)),
    put: async (key: Key, bytes: Uint8Array, over: string | null): Promise<string | undefined> =>
      await storage.put(checked(key), bytes, over),
    async list(prefix: string): Promise<Key[]> {
      if (prefix !== "" && !(prefix.endsWith("/") && KEY.test(prefix.slice(0, -1)))) {
        throw new Error(`${JSON.stringify(prefix)} is not a prefix of keys`);
      }
      return (await storage.list(prefix)).filter((name) => KEY.test(name));
    },
    async delete(keys: readonly Key[]): Promise<void> {
      if (keys.length > 0) await storage.delete(keys.map(checked));
    },
    [Symbol.asyncDispose]: async (): Promise<void> => await storage[Symbol.asyncDispose](),
  };
}
