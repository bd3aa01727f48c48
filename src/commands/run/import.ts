import { posix, sep } from "node:path";
import { formatInstance } from "../../addresses/mod.ts";
import { openFolder } from "../../operations/mod.ts";
import { importIntoFolder } from "../../operations/run/import.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { EDIT_FLAGS, STATE_OUT_FLAG } from "../flags/edit_flags.ts";
import { DIAGNOSTIC_FLAGS, EVENT_FLAGS, pathFlag } from "../flags/flags.ts";
import { managedOperand } from "../cli/operands.ts";
import { RUN_FLAGS } from "../flags/run_flags.ts";
import { folderOptions, INPUT_FLAG, lockOptions } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Puts the existing object with this ID into the state, at an ADDRESS that the configuration " +
    "declares. That settles a create which a killed run left in doubt there.",
  required: ["ADDRESS", "ID"],
  flags: {
    "config": pathFlag("Read the configuration from this folder. The state is still the current folder's."),
    ...EDIT_FLAGS,
    "state-out": STATE_OUT_FLAG,
    "input": INPUT_FLAG,
    "parallelism": RUN_FLAGS.parallelism,
    "batch": RUN_FLAGS.batch,
    "gateway": RUN_FLAGS.gateway,
    ...EVENT_FLAGS,
    ...DIAGNOSTIC_FLAGS,
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const { flags, operands } = args;
    const { terminal } = context;
    const { style, onProgress } = terminal;
    const address = managedOperand(operands[0]!);
    const rootDir = flags.config &&
      posix.normalize(flags.config.replaceAll(sep, "/")).replace(/(?<=.)\/$/, "");
    const folder = await openFolder({ ...folderOptions(args, context), rootDir });
    const options = {
      ...lockOptions(flags, context),
      parallelism: flags.parallelism,
      batch: flags.batch,
      gateway: flags.gateway,
      onProgress,
    };
    await importIntoFolder(folder, address, operands[1]!, options);
    terminal.out(
      `\n${style.bold(style.green("Import successful!"))}\n\n${
        formatInstance(address)
      } is now in the state. ` +
        'Run "holdfast plan" to see whether its configuration matches it.\n',
    );
    return 0;
  },
});
