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
import type { Site } from "../folder/folder.ts";
import { emptyMoved, migrateStates, type MigrationOptions } from "./migrate.ts";
import { storeSelection } from "./workspace.ts";

export interface BackendSetup extends MigrationOptions {
  /** Each `-backend-config`, in order: a file, or NAME=VALUE. */
  readonly given: readonly string[];
  /** What to do if the folder had another backend. `reconfigure` ignores that one and all that it holds. */
  readonly onChange: "refuse" | "migrate" | "reconfigure";
  readonly askForArgument: AskForArgument | undefined;
}

async function record(
  site: Site,
  declared: BackendSettings | undefined,
  next: BackendSettings,
): Promise<void> {
  await writeBackendRecord(
    site.dataDir,
    declared && {
      type: next.name,
      // Each peer refuses an argument that it does not know, even a null one.
      config: givenArguments(valueToJson(next.config)),
      hash: await backendHash(declared.name, declared.config),
    },
  );
}

/** Whether the store gives its bytes, whatever they are. It takes no lock. */
async function answers(backend: Backend, { abort: { graceful, urgent } }: BackendSetup): Promise<boolean> {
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

function refuseChange(from: BackendSettings, declared: BackendSettings | undefined, site: Site): never {
  const change = !declared
    ? `The ${quote(from.name)} backend has been removed`
    : declared.name === from.name
    ? `The arguments of the ${quote(from.name)} backend have changed`
    : `The backend has changed from ${quote(from.name)} to ${quote(declared.name)}`;
  return fail(
    "Backend configuration changed",
    `${change} since this folder was initialised. Run "holdfast init -migrate-state" to copy the states ` +
      'over, or "holdfast init -reconfigure" to use the new settings and copy nothing.',
    site.root.module.backend?.range,
  );
}

/** Sets up the backend, moves states to it if it is new, and gives the state of the selected workspace. */
export async function setUpBackend(site: Site, setup: BackendSetup): Promise<State> {
  const declared = await declaredBackend(site);
  const found = setup.onChange === "reconfigure" ? undefined : await readBackendRecord(site.dataDir);
  const previous = found && await recordedBackend(found);
  if (!declared && setup.given.length > 0) {
    const detail = 'There is no backend block for it to complete. Add one, such as backend "s3" {}.';
    setup.onNotice({ kind: "warning", diagnostic: warning("-backend-config has no effect", detail) });
  }
  if (declared && found && previous && setup.given.length === 0 && await recordMatches(found, declared)) {
    return (await readState(await openBackend(previous, site))).state;
  }
  const next = declared
    ? await withRequiredArguments(
      await withGivenArguments(declared, setup.given, site.dir),
      setup.askForArgument,
    )
    : await implicitBackend();
  const unchanged = previous?.name === next.name && identical(previous.config, next.config);
  if (previous && !unchanged && setup.onChange === "refuse") refuseChange(previous, declared, site);

  const moves = setup.onChange !== "reconfigure" && !unchanged && (declared || previous);
  const moved = moves ? await migrateStates(previous ?? await implicitBackend(), next, site, setup) : [];
  const narrowed = moves && (previous || moved.length > 0) && site.workspace !== "default" &&
    (await openWorkspaces(next, site)).onlyDefault;
  const backend = await openBackend(next, narrowed ? { ...site, workspace: "default" } : site);
  const { state } = await readState(backend).catch(async (thrown) => {
    // The way back from a damaged state is "state push -force", which needs an initialised folder.
    if (await answers(backend, setup)) await record(site, declared, next);
    throw thrown;
  });
  // A peer's record of the same settings stays, so that the peer goes on accepting it.
  if (!(unchanged && declared && found && await recordMatches(found, declared))) {
    await record(site, declared, next);
  }
  if (narrowed) await storeSelection(site, "default");
  if (!previous) await emptyMoved(moved, site, setup);
  return state;
}
