import { openStateFolder } from "../../operations/folder/state_folder.ts";
import { printable } from "../../wording/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { confirm } from "../cli/confirm.ts";
import { EVENT_FLAGS, switchFlag } from "../flags/flags.ts";
import { folderOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description:
    "Removes the lock with this id, which the error about the lock shows. Make sure first that its " +
    "holder is gone. A local lock ends with its process, and cannot be taken from one that runs.",
  required: ["LOCK_ID"],
  flags: { "force": switchFlag("Do not ask for approval."), ...VARIABLE_FLAGS, ...EVENT_FLAGS },
  async run(args, context): Promise<number> {
    const { terminal } = context;
    const { backend } = await openStateFolder(folderOptions(args, context));
    const question = `Do you really want to unlock ${printable(backend.location)}? ` +
      "If its holder still runs, two runs may then change it at once.";
    if (!args.flags.force && !await confirm(question, "-force", context)) {
      terminal.out("force-unlock cancelled.\n");
      return 1;
    }
    await backend.forceUnlock(args.operands[0]!);
    terminal.out(
      `${terminal.style.bold(terminal.style.green("The state has been successfully unlocked!"))}\n`,
    );
    return 0;
  },
});
