import {
  anyTargetContains,
  formatInstance,
  formatTarget,
  type InstanceAddress,
  type Target,
} from "../../addresses/mod.ts";
import { warning } from "../../diagnostics/mod.ts";
import { readState } from "../../persist/mod.ts";
import { getInstance } from "../../state/mod.ts";
import { findInstances, forgetInstances, type StateWithDoubts } from "../../state/edits/mod.ts";
import { requireState, storeEdit } from "./edit.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import type { StateFolder } from "../folder/state_folder.ts";
import { distinctInstances, refuseAbsent } from "./list.ts";

/** Forgets the instances at `targets`, also those that are only in doubt, and gives their addresses. A dry run only reads. */
export async function removeFromState(
  folder: StateFolder,
  targets: readonly Target[],
  options: LockOptions & { readonly dryRun: boolean },
): Promise<InstanceAddress[]> {
  const select = (found: StateWithDoubts): InstanceAddress[] => {
    requireState(found, folder);
    const stored = targets.flatMap((target) => findInstances(found.state, target));
    const onlyInDoubt = found.inDoubt.map(({ address }) => address).filter((address) =>
      !getInstance(found.state, address) && anyTargetContains(targets, address)
    );
    return distinctInstances([...stored, ...onlyInDoubt]);
  };
  if (options.dryRun) return select(await readState(folder.backend));

  return await withState(folder, "state-rm", options, async (session) => {
    const addresses = select(session);
    if (addresses.length === 0) refuseAbsent(targets.map(formatTarget));
    const edit = forgetInstances(session, addresses);
    throwIfInterrupted(options);
    await storeEdit(session, edit);
    const rows = edit.settled.map(({ address, action }) => `\n  ${formatInstance(address)}: ${action}`);
    const detail = `An earlier run began these and never learnt the result:${rows.join("")}\n\n` +
      "The objects are no longer tracked, so no refresh will find out. Check them yourself.";
    if (rows.length > 0) {
      options.onNotice({ kind: "warning", diagnostic: warning("Forgot objects that were in doubt", detail) });
    }
    return addresses;
  });
}
