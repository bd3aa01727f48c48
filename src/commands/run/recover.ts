import { openStateFolder, recoverFolder } from "../../operations/mod.ts";
import { recoveryJson, renderJson, renderRecovery } from "../../ui/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { pathFlag, switchFlag } from "../flags/flags.ts";
import { folderOptions, LOCK_FLAGS, lockOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description:
    "Stores in the state what a killed run left in its journal, and lists the operations that it " +
    "began and never finished. It starts no provider. Plan, apply and destroy recover by themselves; " +
    "run this for the report, or before going back to Terraform or OpenTofu.",
  flags: {
    "json": switchFlag("Print the report as JSON."),
    "lock-timeout": LOCK_FLAGS["lock-timeout"],
    "state": pathFlag("Recover this state file."),
    ...VARIABLE_FLAGS,
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const { flags } = args;
    const { terminal } = context;
    const folder = await openStateFolder(folderOptions(args, context));
    const report = await recoverFolder(folder, lockOptions({ ...flags, lock: true }, context));
    terminal.out(flags.json ? renderJson(recoveryJson(report), 2) : renderRecovery(report, terminal.style));
    return 0;
  },
});
