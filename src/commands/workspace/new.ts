import { createWorkspace } from "../../operations/backend/workspace.ts";
import type { Terminal } from "../../ui/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { EVENT_FLAGS, pathFlag } from "../flags/flags.ts";
import { folderOptions, LOCK_FLAGS, lockOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export function announceCreated(name: string, terminal: Terminal): void {
  terminal.out(`${terminal.style.green(`Created and switched to workspace "${name}"!`)}\n`);
}

export const command: Command = defineCommand({
  description: "Creates a workspace, which has a state of its own, and selects it.",
  required: ["NAME"],
  flags: {
    "state": pathFlag("Start with a copy of this state file."),
    ...LOCK_FLAGS,
    ...VARIABLE_FLAGS,
    ...EVENT_FLAGS,
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const name = args.operands[0]!;
    const { stateFiles, ...folder } = folderOptions(args, context);
    await createWorkspace(folder, name, { ...lockOptions(args.flags, context), seedPath: stateFiles?.path });
    announceCreated(name, context.terminal);
    return 0;
  },
});
