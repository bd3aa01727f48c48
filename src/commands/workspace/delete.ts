import { warning } from "../../diagnostics/mod.ts";
import { deleteWorkspace } from "../../operations/backend/workspace.ts";
import { counted } from "../../wording/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { EVENT_FLAGS, switchFlag } from "../flags/flags.ts";
import { folderOptions, LOCK_FLAGS, lockOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Deletes a workspace and its state. It must not be selected, track a managed resource, or " +
    "have a create in doubt.",
  required: ["NAME"],
  flags: {
    "force": switchFlag("Delete it even if it tracks objects."),
    ...LOCK_FLAGS,
    ...VARIABLE_FLAGS,
    ...EVENT_FLAGS,
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const { flags } = args;
    const { terminal } = context;
    const name = args.operands[0]!;
    const options = { ...lockOptions(flags, context), force: flags.force };
    const abandoned = await deleteWorkspace(folderOptions(args, context), name, options);
    terminal.out(`${terminal.style.green(`Deleted workspace "${name}"!`)}\n`);
    const detail = `Its ${counted(abandoned, "object")} may still exist, and no state tracks them now.`;
    if (abandoned > 0) terminal.report([warning("The workspace was not empty", detail)]);
    return 0;
  },
});
