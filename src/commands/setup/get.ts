import { getFolderModules } from "../../operations/init.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { EVENT_FLAGS, switchFlag } from "../flags/flags.ts";
import { folderOptions, TEST_DIRECTORY_FLAG, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: 'Installs the modules that the configuration calls, as "init" does, and nothing else.',
  flags: {
    "update": switchFlag("Download every module again, at the newest allowed version."),
    "test-directory": TEST_DIRECTORY_FLAG,
    ...EVENT_FLAGS,
    ...VARIABLE_FLAGS,
  },
  async run(args, context): Promise<number> {
    const { terminal, abort } = context;
    const warnings = await getFolderModules({
      ...folderOptions(args, context),
      upgrade: args.flags.update,
      testDirectory: args.flags["test-directory"],
      signal: abort.graceful,
      onEvent: terminal.onInit,
    });
    terminal.report(warnings);
    return 0;
  },
});
