import { selectWorkspace } from "../../operations/backend/workspace.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { EVENT_FLAGS, switchFlag } from "../flags/flags.ts";
import { folderOptions, lockOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";
import { announceCreated } from "./new.ts";

export const command: Command = defineCommand({
  description: "Selects the workspace that the other commands use in this folder.",
  required: ["NAME"],
  flags: {
    "or-create": switchFlag("Create the workspace if it does not exist."),
    ...VARIABLE_FLAGS,
    ...EVENT_FLAGS,
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const { terminal } = context;
    const name = args.operands[0]!;
    const created = await selectWorkspace(folderOptions(args, context), name, {
      ...lockOptions({ "lock": true, "lock-timeout": 0 }, context),
      orCreate: args.flags["or-create"],
    });
    if (created) announceCreated(name, terminal);
    else terminal.out(`${terminal.style.green(`Switched to workspace "${name}".`)}\n`);
    return 0;
  },
});
