import { type ProviderAddress, providerIdentity } from "../addresses/mod.ts";
import { type Config, snapshotReader, walkConfig } from "../config/mod.ts";
import { openInstallation } from "../install/mod.ts";
import { readState } from "../persist/mod.ts";
import { decodeSavedPlan, looksLikePlan, type SavedPlan } from "../planfile/mod.ts";
import { fetchSchemas, loadSchemas, type Schemas } from "../runtime/mod.ts";
import { plainCodec, type State } from "../state/mod.ts";
import type { BlockSchema } from "../values/mod.ts";
import {
  dataDirOf,
  type FolderOptions,
  openWorkingFolder,
  requireProviderSources,
  stateProviders,
} from "./folder/folder.ts";
import { openStateFolder } from "./folder/state_folder.ts";
import { type EngineOptions, openEngine } from "./run/engine.ts";
import type { PlanWithSchemas } from "./run/plan.ts";
import { readNamedFile } from "./run/plan_file.ts";
import { providerSource } from "./run/providers.ts";

/** A saved plan with the configuration that it was made from. */
export interface ShownPlan extends PlanWithSchemas {
  readonly kind: "plan";
  readonly config: Config;
  /** The schema of a `provider` block. */
  providerBlock(provider: ProviderAddress): BlockSchema | undefined;
}

export type Shown =
  | ShownPlan
  | { readonly kind: "state"; readonly state: State; readonly schemas: Schemas }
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
  const folder = await openWorkingFolder(
    { ...folderOptions, workspace: saved.workspace },
    snapshotReader(saved.files),
  );
  await using opened = await openEngine(folder, saved.baseState, plan.variables, options, saved);
  const { engine: { config }, source } = opened;
  const declared = [...walkConfig(config)].flatMap(({ module }) => [
    ...module.resources.values(),
    ...module.providerBlocks.values(),
  ]);
  const all = await fetchSchemas([
    ...declared.map(({ provider }) => provider),
    ...[...plan.changes, ...plan.drift].map(({ provider }) => provider.provider),
    ...stateProviders(plan.priorState),
  ], (provider) => source(provider).schema());
  return {
    kind: "plan",
    plan,
    config,
    schemas: (provider, mode, type) => all.get(providerIdentity(provider))?.resource(mode, type),
    providerBlock: (provider) => all.get(providerIdentity(provider))?.provider,
  };
}

/** Reads the file `name`, a saved plan or a state, or else the folder's state. It takes no lock. */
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
  if (looksLikePlan(bytes)) return await showPlan(folderOptions, decodeSavedPlan(bytes, name), options);
  const advice = "It is not a saved plan either. Check the path.";
  return await showState(folderOptions, plainCodec.decode(bytes, name, advice), options);
}
