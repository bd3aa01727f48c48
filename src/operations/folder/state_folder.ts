import { type Backend, localBackend, withLivenessFile } from "../../backends/mod.ts";
import { loadBackendRoot } from "../../config/mod.ts";
import { throwIfErrors } from "../../diagnostics/mod.ts";
import {
  type BackendSettings,
  initialisedBackend,
  openBackend,
  recordedBackend,
  type StateFiles,
} from "../backend/backend.ts";
import { readBackendRecord } from "../backend/backend_record.ts";
import { dataDirOf, type FolderOptions, refuseEncryption, selectedWorkspace } from "./folder.ts";

/** What a command needs of a folder to work on its state alone. */
export interface StateFolder {
  readonly dir: string;
  readonly backend: Backend;
}

/**
 * Finds the folder's backend. Errors in the configuration are ignored, unless they affect the backend's own
 * settings.
 */
export async function backendSettings(options: FolderOptions, workspace: string): Promise<BackendSettings> {
  const root = await loadBackendRoot(options.dir);
  const dataDir = dataDirOf(options);
  // While the block cannot be read, the record still says where the last run kept its state.
  const record = root.backendErrors.length > 0 && await readBackendRecord(dataDir);
  if (record) return await recordedBackend(record);
  throwIfErrors(root.backendErrors);
  return await initialisedBackend({ ...options, dataDir, workspace, root });
}

function sizeOf(path: string): Promise<number> {
  return Deno.stat(path).then(({ size }) => size, () => 0);
}

/**
 * A state file whose backup is by default `PATH.SECONDS.backup`, so that one edit does not replace the backup
 * of the last. An empty file keeps the usual name, where a backup shows that its content was lost.
 */
export async function withDatedBackup(path: string, backupPath: StateFiles["backupPath"]): Promise<Backend> {
  if (backupPath !== undefined || await sizeOf(path) === 0) return localBackend({ path, backupPath });
  let seconds = Math.floor(Date.now() / 1000);
  while (await sizeOf(`${path}.${seconds}.backup`) > 0) seconds++;
  return localBackend({ path, backupPath: `${path}.${seconds}.backup` });
}

/**
 * Opens a folder for a command that needs only the state. With `-state` the configuration is not read at all.
 */
export async function openStateFolder(
  options: FolderOptions,
  { datedBackup = false }: { readonly datedBackup?: boolean } = {},
): Promise<StateFolder> {
  const { dir, stateFiles = {} } = options;
  const { path, backupPath } = stateFiles;
  refuseEncryption(options.env);
  if (options.backend) return { dir, backend: options.backend };
  if (path !== undefined) {
    const backend = datedBackup
      ? await withDatedBackup(path, backupPath)
      : localBackend({ ...stateFiles, path });
    return { dir, backend: withLivenessFile(backend, dataDirOf(options)) };
  }
  const workspace = await selectedWorkspace(options);
  const settings = await backendSettings(options, workspace);
  const backend = await openBackend(settings, { dir, dataDir: dataDirOf(options), workspace }, stateFiles);
  if (!datedBackup || settings.name !== "local") return { dir, backend };
  const dated = await withDatedBackup(backend.location, backupPath);
  return { dir, backend: withLivenessFile(dated, dataDirOf(options)) };
}
