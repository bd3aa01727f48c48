import type { Abort } from "../../abort/mod.ts";
import { formatInstance, type InstanceAddress } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { openInstallation } from "../../install/mod.ts";
import { readState } from "../../persist/mod.ts";
import { loadSchemas, type Schemas } from "../../runtime/mod.ts";
import { getInstance, type InstanceState, type StoredObject } from "../../state/mod.ts";
import { requireState } from "./edit.ts";
import { dataDirOf, type FolderOptions, requireProviderSources, stateProviders } from "../folder/folder.ts";
import { providerSource } from "../run/providers.ts";
import { openStateFolder } from "../folder/state_folder.ts";

/** The current object of an instance, with the schema of its provider alone. It takes no lock. */
export async function readInstance(
  folderOptions: FolderOptions,
  address: InstanceAddress,
  abort: Abort,
): Promise<{ object: StoredObject; provider: InstanceState["provider"]; schemas: Schemas }> {
  const folder = await openStateFolder(folderOptions);
  const found = await readState(folder.backend);
  requireState(found, folder);
  const { current: object, provider } = getInstance(found.state, address) ?? {};
  if (!object || !provider) {
    fail(
      "No instance found for the given address",
      `The state has no object at ${
        formatInstance(address)
      }. Name one instance, as "holdfast state list" does.`,
    );
  }
  requireProviderSources([provider.provider]);
  const installation = await openInstallation({
    ...folderOptions,
    dataDir: dataDirOf(folderOptions),
    stateProviders: stateProviders(found.state),
  });
  const schemas = await loadSchemas(providerSource(folderOptions, installation, abort.urgent), [
    provider.provider,
  ]);
  return { object, provider, schemas };
}
