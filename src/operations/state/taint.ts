import { formatInstance, type InstanceAddress } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { getInstance } from "../../state/mod.ts";
import { storeEdit } from "./edit.ts";
import { type LockOptions, throwIfInterrupted, withState } from "../session.ts";
import type { StateFolder } from "../folder/state_folder.ts";

/** Taints or untaints an instance. Returns false if the instance has no current object. */
export function setTainted(
  folder: StateFolder,
  address: InstanceAddress,
  tainted: boolean,
  options: LockOptions,
): Promise<boolean> {
  return withState(folder, tainted ? "taint" : "untaint", options, async (session) => {
    const { current, provider } = getInstance(session.state, address) ?? {};
    if (!current || !provider) return false;
    if (!tainted && !current.tainted) {
      fail("Resource instance is not tainted", `${formatInstance(address)} has no mark to remove.`);
    }
    throwIfInterrupted(options);
    await storeEdit(session, {
      changes: [{ kind: "object", address, provider, object: { ...current, tainted } }],
    });
    return true;
  });
}
