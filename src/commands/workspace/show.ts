import { selectedWorkspace } from "../../operations/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { folderOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Prints the name of the selected workspace.",
  flags: VARIABLE_FLAGS,
  async run(args, context): Promise<number> {
    context.terminal.out(`${await selectedWorkspace(folderOptions(args, context))}\n`);
    return 0;
  },
});
