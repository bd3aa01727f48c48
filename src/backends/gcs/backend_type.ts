import { posix } from "node:path";
import { fail } from "../../diagnostics/mod.ts";
import { connectToGoogle } from "../../google/mod.ts";
import { type Environment, processEnvironment } from "../../platform/mod.ts";
import {
  GCS_RETRIES,
  GCS_TIMING,
  GcsBucket,
  gcsSettings,
  GcsStore,
  type GcsTiming,
} from "../../storage/gcs/mod.ts";
import { reportUnreachable, type Retry, retryBriefly } from "../../storage/mod.ts";
import { Arguments, type BlockSchema, listType, STRING, type Value } from "../../values/mod.ts";
import {
  type Backend,
  type BackendFolders,
  type BackendType,
  DEFAULT_WORKSPACE,
  type Workspaces,
} from "../backend.ts";
import { deleteState, objectBackend, type StateClients, type StateLocation } from "../engine/mod.ts";
import { schemaOf } from "../remote/arguments.ts";
import { REMOTE_TIMING, type Timing } from "../remote/timing.ts";
import { GcsLock } from "./lock_file.ts";

const STATE_SUFFIX = ".tfstate";
/** An object's name has at most 1024 bytes, and those of the journal are longer than the state's. */
const MAX_KEY_BYTES = 960;

function gcsSchema(): BlockSchema {
  const { attributes, blocks } = schemaOf({
    bucket: [STRING],
    prefix: [STRING],
    credentials: [STRING],
    access_token: [STRING],
    impersonate_service_account: [STRING],
    impersonate_service_account_delegates: [listType(STRING)],
    encryption_key: [STRING],
    kms_encryption_key: [STRING],
    storage_custom_endpoint: [STRING],
    universe_domain: [STRING],
  });
  return { attributes: new Map(attributes).set("bucket", { type: STRING, required: true }), blocks };
}

function refuseSetting(problem: string): never {
  return fail("Invalid gcs backend setting", problem);
}

/** A workspace's state is `PREFIX/NAME.tfstate`, and its lock is `PREFIX/NAME.tflock`. */
async function gcsWorkspaces(
  given: Arguments,
  dataDir: string,
  timing: Timing & GcsTiming,
): Promise<Workspaces> {
  const settings = await gcsSettings(
    given,
    given.text("bucket") ?? refuseSetting('"bucket" must not be empty.'),
  );
  const connection = await connectToGoogle(settings.login, timing);
  const bucket = new GcsBucket(connection, settings, timing);
  // Terraform and OpenTofu use neither key for a lock, and could not read one that had a customer's key.
  const keyless = { ...settings, customerKey: undefined, kmsKey: undefined };
  const lockBucket = new GcsBucket(connection, keyless, timing);
  const folder = posix.normalize(`${given.text("prefix") ?? ""}/`.replace(/^\/+/, ""));
  const prefix = folder === "." || folder === "./" ? "" : folder;
  const locate = (name: string): StateLocation => {
    if (name === "" || name.includes("/")) {
      fail("Invalid workspace name", `${JSON.stringify(name)} cannot be one part of an object's name.`);
    }
    const [key, lockName] = [prefix + name + STATE_SUFFIX, `${prefix}${name}.tflock`];
    if (Buffer.byteLength(key) > MAX_KEY_BYTES || /[\r\n]/.test(key)) {
      refuseSetting(`"prefix" and the workspace must make one line of at most ${MAX_KEY_BYTES} bytes.`);
    }
    return {
      location: `${bucket.location}/${key}`,
      identity: `${new URL(settings.endpoint).origin} ${bucket.location}/${key}`,
      key,
      lockPath: `${bucket.location}/${lockName}`,
      journalPermissions: "storage.objects.list, .get, .create and .delete",
      dataDir,
      maxRetries: GCS_RETRIES,
      timing,
      clients: (retry: Retry): StateClients => ({
        store: new GcsStore(bucket, retry),
        locks: [new GcsLock(lockBucket, lockName, reportUnreachable(retry), timing)],
      }),
    };
  };
  return {
    backend: (name: string): Backend => objectBackend(locate(name)),
    async list(): Promise<string[]> {
      const found = await new GcsStore(bucket, retryBriefly(GCS_RETRIES, timing)).list(prefix, Infinity, "/");
      const names = found.filter(({ key }) => key.endsWith(STATE_SUFFIX))
        .map(({ key }) => key.slice(prefix.length, -STATE_SUFFIX.length));
      return [DEFAULT_WORKSPACE, ...names.filter((name) => name && name !== DEFAULT_WORKSPACE).sort()];
    },
    async delete(name: string): Promise<void> {
      if (name === DEFAULT_WORKSPACE) fail("Cannot delete the default workspace", "It always exists.");
      await deleteState(locate(name));
    },
  };
}

export function gcsBackendType(
  timing: Partial<Timing & GcsTiming> = {},
  env: Environment = processEnvironment(),
): BackendType {
  return {
    schema: gcsSchema(),
    open: (config: Value, { dir, dataDir }: BackendFolders): Promise<Workspaces> =>
      gcsWorkspaces(new Arguments(config, dir, env, refuseSetting), dataDir, {
        ...GCS_TIMING,
        ...REMOTE_TIMING,
        ...timing,
      }),
  };
}
