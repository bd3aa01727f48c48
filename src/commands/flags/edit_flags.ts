import { EVENT_FLAGS, type EventFlags, type Flag, pathFlag, switchFlag } from "./flags.ts";
import { LOCK_FLAGS, type LockFlags, VARIABLE_FLAGS, type VariableFlags } from "./shared_flags.ts";

export type WriteFlags = LockFlags & VariableFlags & EventFlags & {
  readonly "ignore-remote-version": Flag<boolean>;
};

export type EditFlags = WriteFlags & {
  readonly "state": Flag<string | undefined>;
  readonly "backup": Flag<string | undefined>;
};

/** The flags of every command that writes the state without a plan. */
export const WRITE_FLAGS: WriteFlags = {
  ...LOCK_FLAGS,
  ...VARIABLE_FLAGS,
  ...EVENT_FLAGS,
  "ignore-remote-version": switchFlag('No effect: it concerns only the "remote" backend.'),
};

/** `WRITE_FLAGS`, and the flags of the commands that can work on any state file. */
export const EDIT_FLAGS: EditFlags = {
  ...WRITE_FLAGS,
  "state": pathFlag("Use this state file."),
  "backup": pathFlag('Keep the previous state here, or with "-" nowhere. Only for a local state.'),
};

export const STATE_OUT_FLAG: Flag<string | undefined> = pathFlag(
  "Write the state here and leave the one that was read. Only for a local state.",
);
