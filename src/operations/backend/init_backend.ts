import { quote } from "../../addresses/mod.ts";
import type { Backend } from "../../backends/mod.ts";
import { fail, warning } from "../../diagnostics/mod.ts";
import { readState } from "../../persist/mod.ts";
import type { State } from "../../state/mod.ts";
import { identical, valueToJson } from "../../values/mod.ts";
import {
  type BackendSettings,
  declaredBackend,
  implicitBackend,
  openBackend,
  openWorkspaces,
  recordedBackend,
  recordMatches,
} from "./backend.ts";
import { type AskForArgument, withGivenArguments, withRequiredArguments } from "./backend_arguments.ts";
import { backendHash, givenArguments, readBackendRecord, writeBackendRecord } from "./backend_record.ts";
import type { WorkingFolder } from "../folder/folder.ts";
import { emptyMoved, migrateStates, offerLocalStates } from "./migrate.ts";
import { storeSelection } from "./workspace.ts";
import type { MigratedState, MigrationOptions } from "./workspace_copy.ts";

export interface BackendSetup extends MigrationOptions {
  /** Each `-backend-config`, in order: a file, or NAME=VALUE. */
  readonly given: readonly string[];
  /** What to do if the folder had another backend. `reconfigure` ignores that one and all that it holds. */
  readonly onChange: "refuse" | "migrate" | "reconfigure";
  readonly askForArgument: AskForArgument | undefined;
}

async function record(
  folder: WorkingFolder,
  declared: BackendSettings | undefined,
  next: BackendSettings,
): Promise<void> {
  // Terraform and OpenTofu each refuse an argument that they do not know, even a null one. Terraform also
  // refuses the empty list that stands for an absent block.
  const given = Object.entries(givenArguments(valueToJson(next.config)))
    .filter(([name, value]) =>
      !(next.type.schema.blocks.has(name) && Array.isArray(value) && value.length === 0)
    );
  await writeBackendRecord(
    folder.dataDir,
    declared && {
      type: next.name,
      config: Object.fromEntries(given),
      hash: await backendHash(declared.name, declared.config, declared.type.terraformOnly),
    },
  );
}

/** Whether the backend can be read at all, even if the state in it is damaged. This takes no lock. */
async function isReadable(backend: Backend, { abort: { graceful, urgent } }: BackendSetup): Promise<boolean> {
  try {
    await using writer = await backend.open({
      lockTimeoutMs: 0,
      graceful,
      urgent,
      onWait() {},
      onWarning() {},
    });
    await (writer.salvage ? writer.salvage() : writer.read());
    return true;
  } catch {
    return false;
  }
}

function refuseChange(
  from: BackendSettings,
  declared: BackendSettings | undefined,
  folder: WorkingFolder,
): never {
  const change = !declared
    ? `The ${quote(from.name)} backend has been removed`
    : declared.name === from.name
    ? `The arguments of the ${quote(from.name)} backend have changed`
    : `The backend has changed from ${quote(from.name)} to ${quote(declared.name)}`;
  return fail(
    "Backend configuration changed",
    `${change} since this folder was initialised. Run "holdfast init -migrate-state" to copy the states ` +
      'over, or "holdfast init -reconfigure" to use the new settings and copy nothing.',
    folder.root.module.backend?.range,
  );
}

/** Copies the states of the `previous` backend, or the local ones of a folder that had none. */
async function moveStates(
  previous: BackendSettings | undefined,
  next: BackendSettings,
  folder: WorkingFolder,
  setup: BackendSetup,
): Promise<MigratedState[]> {
  const from = previous ?? await implicitBackend();
  if (setup.onChange !== "reconfigure") return await migrateStates(from, next, folder, setup);
  // `-reconfigure` is also the cure for a record that cannot be read.
  const hadBackend = await readBackendRecord(folder.dataDir).then(Boolean, () => true);
  return hadBackend ? [] : await offerLocalStates(from, next, folder, setup);
}

/** Sets up the backend, moves states to it if it is new, and gives the state of the selected workspace. */
export async function setUpBackend(folder: WorkingFolder, setup: BackendSetup): Promise<State> {
  const declared = await declaredBackend(folder);
  const found = setup.onChange === "reconfigure" ? undefined : await readBackendRecord(folder.dataDir);
  const previous = found && await recordedBackend(found);
  if (!declared && setup.given.length > 0) {
    const detail = 'There is no backend block for it to complete. Add one, such as backend "s3" {}.';
    setup.onNotice({ kind: "warning", diagnostic: warning("-backend-config has no effect", detail) });
  }
  if (declared && found && previous && setup.given.length === 0 && await recordMatches(found, declared)) {
    return (await readState(await openBackend(previous, folder))).state;
  }
  const next = declared
    ? await withRequiredArguments(
      await withGivenArguments(declared, setup.given, folder.dir),
      setup.askForArgument,
    )
    : await implicitBackend();
  const unchanged = previous?.name === next.name && identical(previous.config, next.config);
  if (previous && !unchanged && setup.onChange === "refuse") refuseChange(previous, declared, folder);

  const moves = !unchanged && (declared || previous);
  const moved = moves ? await moveStates(previous, next, folder, setup) : [];
  const narrowed = moves && (previous || moved.length > 0) && folder.workspace !== "default" &&
    (await openWorkspaces(next, folder)).onlyDefault;
  const backend = await openBackend(next, narrowed ? { ...folder, workspace: "default" } : folder);
  const { state } = await readState(backend).catch(async (thrown) => {
    // The backend is recorded all the same, because a damaged state is repaired with "state push -force",
    // which needs an initialised folder.
    if (await isReadable(backend, setup)) await record(folder, declared, next);
    throw thrown;
  });
  // If Terraform or OpenTofu recorded the same settings, that record is kept, so that the tool goes on
  // accepting it.
  if (!(unchanged && declared && found && await recordMatches(found, declared))) {
    await record(folder, declared, next);
  }
  if (narrowed) await storeSelection(folder, "default");
  if (!previous) await emptyMoved(moved, folder, setup);
  return state;
}
