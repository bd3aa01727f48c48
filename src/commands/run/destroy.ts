import { APPLY_FLAGS, runApply } from "./apply.ts";
import { type Command, defineCommand } from "../cli/command.ts";

export const command: Command = defineCommand({
  description: 'Destroys all that the state tracks, after asking for approval. The same as "apply -destroy".',
  flags: APPLY_FLAGS,
  interruptible: true,
  run: (args, context) =>
    runApply(
      { ...args, flags: { ...args.flags, "destroy": true, "refresh-only": false, "replace": [] } },
      context,
    ),
});
