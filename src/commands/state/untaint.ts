import type { Command } from "../cli/command.ts";
import { taintCommand } from "./taint.ts";

export const command: Command = taintCommand(
  false,
  'Removes the mark that "taint" or a failed create left on an instance, so that it is not replaced.',
);
