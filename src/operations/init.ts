import type { Diagnostic } from "../diagnostics/mod.ts";
import { getModules, initialise } from "../install/initialise.ts";
import { type InitEvent, type Installation, openInstallation } from "../install/mod.ts";
import {
  dataDirOf,
  type FolderOptions,
  openSite,
  requireProviderSources,
  selectedWorkspace,
  stateProviders,
  writtenDataDir,
} from "./folder/folder.ts";
import { type BackendSetup, setUpBackend } from "./backend/init_backend.ts";
import { rootVariables } from "./folder/variables.ts";

export interface InitOptions extends FolderOptions {
  /** Undefined leaves the backend as it is. */
  readonly backendSetup: Omit<BackendSetup, "onCopied"> | undefined;
  readonly pluginDirs: readonly string[];
  readonly upgrade: boolean;
  /** Whether modules may be downloaded. */
  readonly downloadModules: boolean;
  readonly readonlyLockFile: boolean;
  /** Stops the downloads. */
  readonly signal: AbortSignal;
  readonly onEvent: (event: InitEvent | BackendEvent) => void;
}

type BackendEvent =
  | { readonly kind: "backend"; readonly type: string }
  | { readonly kind: "state-copied"; readonly from: string; readonly to: string };

/** Sets up the backend, then installs modules and providers. Gives the warnings. */
export async function initFolder(options: InitOptions): Promise<readonly Diagnostic[]> {
  const site = await openSite(options);
  const { values } = await rootVariables(site, true);
  const { backendSetup, onEvent } = options;
  const block = site.root.module.backend;
  if (backendSetup && block) onEvent({ kind: "backend", type: block.type });
  const onCopied = (from: string, to: string): void => onEvent({ kind: "state-copied", from, to });
  const state = backendSetup && await setUpBackend(site, { ...backendSetup, onCopied });
  if (state) requireProviderSources(stateProviders(state));
  const { warnings } = await initialise({
    dir: site.dir,
    cwd: site.cwd,
    // A move to a backend without workspaces selects the default one.
    workspace: await selectedWorkspace(options),
    env: site.env,
    signal: options.signal,
    readonlyLockFile: options.readonlyLockFile,
    dataDir: writtenDataDir(site.env),
    pluginDirs: options.pluginDirs,
    upgrade: options.upgrade,
    download: options.downloadModules,
    stateProviders: state && stateProviders(state),
    variables: ({ name }) => values.get(name),
    onEvent: options.onEvent,
  });
  return warnings;
}

/** Installs the modules alone, and leaves the backend untouched. Gives the warnings. */
export async function getFolderModules(
  options: FolderOptions & Pick<InitOptions, "upgrade" | "signal" | "onEvent">,
): Promise<readonly Diagnostic[]> {
  const site = await openSite(options);
  const { values } = await rootVariables(site, true);
  return await getModules({
    ...options,
    dataDir: writtenDataDir(site.env),
    workspace: site.workspace,
    variables: ({ name }) => values.get(name),
  });
}

/** The providers in the folder's lock file. */
export async function installedProviders(
  options: Pick<FolderOptions, "dir" | "cwd" | "env">,
): Promise<ReturnType<Installation["versions"]>> {
  return (await openInstallation({ ...options, dataDir: dataDirOf(options) })).versions();
}
