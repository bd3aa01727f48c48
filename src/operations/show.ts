import { type Config, snapshotReader } from "../config/mod.ts";
import { openInstallation } from "../install/mod.ts";
import { decryptedLines, encryptedHeaderOf, readState } from "../persist/mod.ts";
import type { Plan } from "../plan/mod.ts";
import { looksLikePlan, type SavedPlan } from "../planfile/mod.ts";
import { loadSchemas, type ProviderSource, type Schemas } from "../runtime/mod.ts";
import { refuseEncrypted, type State } from "../state/mod.ts";
import {
  dataDirOf,
  type FolderOptions,
  openRootFolder,
  requireProviderSources,
  stateProviders,
} from "./folder/folder.ts";
import { folderEncryption, openStateFolder } from "./folder/state_folder.ts";
import { type ConfigWithSchemas, withSchemas } from "./inspect/configuration.ts";
import { type EngineOptions, openEngine } from "./run/engine.ts";
import type { PlanWithSchemas } from "./run/plan.ts";
import { openPlanFile, readNamedFile } from "./run/plan_file.ts";
import { providerSource } from "./run/providers.ts";
import { decodeNamedState } from "./state/named_state.ts";

/** A saved plan with the configuration that it was made from. */
export interface ShownPlan extends PlanWithSchemas, ConfigWithSchemas {
  readonly kind: "plan";
}

export type Shown =
  | ShownPlan
  | { readonly kind: "state"; readonly state: State; readonly schemas: Schemas }
  /** The records of an encrypted journal, each as JSON. */
  | { readonly kind: "journal"; readonly records: readonly string[] }
  | { readonly kind: "nothing" };

type ShowOptions = Pick<EngineOptions, "abort">;

async function showState(folderOptions: FolderOptions, state: State, { abort }: ShowOptions): Promise<Shown> {
  const providers = stateProviders(state);
  requireProviderSources(providers);
  const installation = await openInstallation({
    ...folderOptions,
    dataDir: dataDirOf(folderOptions),
    stateProviders: providers,
  });
  const schemas = await loadSchemas(providerSource(folderOptions, installation, abort.urgent), providers);
  return { kind: "state", state, schemas };
}

async function showPlan(
  folderOptions: FolderOptions,
  saved: SavedPlan,
  { abort }: ShowOptions,
): Promise<Shown> {
  const { plan } = saved;
  // The configuration's warnings were shown when the plan was made.
  const options: EngineOptions = { abort, parallelism: 1, onProgress: () => {} };
  const root = await openRootFolder(
    { ...folderOptions, workspace: saved.workspace },
    snapshotReader(saved.files),
  );
  // Showing a plan reads no state.
  const folder = { ...root, encryption: undefined };
  await using opened = await openEngine(folder, saved.baseState, plan.variables, options, saved);
  return await shownPlan(plan, opened.engine.config, opened.source);
}

/** Loads every schema that is needed to show `plan`, also as JSON. */
export async function shownPlan(plan: Plan, config: Config, source: ProviderSource): Promise<ShownPlan> {
  const stored = [
    ...[...plan.changes, ...plan.drift].map(({ provider }) => provider.provider),
    ...stateProviders(plan.priorState),
  ];
  return { kind: "plan", plan, ...await withSchemas(config, source, stored) };
}

/** Reads the file `name`, a saved plan, a state or an encrypted journal, or else the folder's state. It takes no lock. */
export async function readToShow(
  folderOptions: FolderOptions,
  name: string | undefined,
  options: ShowOptions,
): Promise<Shown> {
  if (name === undefined) {
    const { state, exists } = await readState((await openStateFolder(folderOptions)).backend);
    return exists ? await showState(folderOptions, state, options) : { kind: "nothing" };
  }
  const bytes = await readNamedFile(folderOptions.dir, name);
  if (looksLikePlan(bytes)) {
    return await showPlan(folderOptions, (await openPlanFile(folderOptions, bytes, name)).saved, options);
  }
  const cipher = (await folderEncryption(folderOptions))?.state;
  const header = encryptedHeaderOf({ bytes, location: name });
  if (header !== undefined) {
    const { unseal } = await (cipher ?? refuseEncrypted(name)).openJournal(header, name);
    return { kind: "journal", records: decryptedLines(bytes, unseal) };
  }
  const advice = "It is not a saved plan either. Check the path.";
  return await showState(folderOptions, await decodeNamedState(bytes, name, advice, cipher), options);
}
