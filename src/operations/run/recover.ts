import type { Recovery, Session } from "../../persist/mod.ts";
import { type LockOptions, withSession } from "../session.ts";
import type { StateFolder } from "../folder/state_folder.ts";

export type RecoveryReport = Recovery & Pick<Session, "inDoubt">;

/** Stores the result of a journal that a killed run left. */
export function recoverFolder(folder: StateFolder, options: LockOptions): Promise<RecoveryReport> {
  return withSession(
    folder,
    "OperationTypeRecover",
    options,
    async (session) => {
      await session.recover();
      return { ...session.recovery, inDoubt: session.inDoubt };
    },
  );
}
