import { formatInstance, type InstanceAddress } from "../../addresses/mod.ts";
import { importInstance } from "../../plan/import_instance.ts";
import { storeEdit } from "../state/edit.ts";
import { type EngineOptions, openEngine, reportWarnings } from "./engine.ts";
import type { Folder } from "../folder/folder.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import { rootVariables } from "../folder/variables.ts";

/** Adopts an existing object. That settles a create in doubt at its address. */
export async function importIntoFolder(
  folder: Folder,
  address: InstanceAddress,
  id: string,
  options: LockOptions & EngineOptions,
): Promise<void> {
  const { values: variables, warnings } = await rootVariables(folder, false);
  reportWarnings(options, warnings);
  await withState(folder, "OperationTypeImport", options, async (session) => {
    const { state, inDoubt } = session;
    await using opened = await openEngine(folder, state, variables, options);
    const changes = await importInstance(opened.engine, { state, variables, address, id })
      .finally(() => throwIfInterrupted(options));
    const name = formatInstance(address);
    const settled = inDoubt.filter((open) =>
      open.action === "create" && formatInstance(open.address) === name
    );
    await storeEdit(session, { changes, settled });
  });
}
