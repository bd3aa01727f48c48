import { listWorkspaces } from "../../operations/backend/workspace.ts";
import { printable } from "../../wording/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { folderOptions, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Prints the workspaces of this folder's backend, with a star before the selected one.",
  flags: VARIABLE_FLAGS,
  async run(args, context): Promise<number> {
    const { terminal, env } = context;
    const { names, selected } = await listWorkspaces(folderOptions(args, context));
    terminal.out(
      printable(`${names.map((name) => `${name === selected ? "*" : " "} ${name}\n`).join("")}\n`),
    );
    if (env.TF_WORKSPACE) terminal.notice(`TF_WORKSPACE selects the workspace ${selected}.`);
    return 0;
  },
});
