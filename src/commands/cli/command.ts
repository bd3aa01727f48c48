import type { Abort } from "../../abort/mod.ts";
import type { Environment } from "../../operations/mod.ts";
import type { Terminal } from "../../ui/mod.ts";
import { type Arguments, type FlagTable, switchFlag } from "../flags/flags.ts";

export interface Context {
  readonly terminal: Terminal;
  readonly abort: Abort;
  readonly env: Environment;
  /** The working folder, after `-chdir`. */
  readonly dir: string;
  /** Where holdfast was started. */
  readonly cwd: string;
}

export interface Command<Table extends FlagTable = FlagTable> {
  readonly description: string;
  /** The operands that the command must be given, as the help shows them. */
  readonly required?: readonly string[];
  /** One more operand that it may be given. */
  readonly operand?: string;
  /** Its last operand may be repeated. */
  readonly repeats?: boolean;
  readonly flags: Table;
  /** It takes the lock or starts providers, so signals go to the abort machine instead of ending it. */
  readonly interruptible?: boolean;
  /** It runs no operations, so what is said of them at an interrupt would mislead. */
  readonly stopsQuietly?: boolean;
  /** Gives the exit status. What it throws is shown, and gives 1. */
  run(args: Arguments<Table>, context: Context): Promise<number>;
}

/** The command's own flags, and the one that all have. */
export function flagsOf({ flags }: Command): FlagTable {
  return { ...flags, "no-color": switchFlag("Print without colours.") };
}

/** Lets `run` see the types of the table's flags. */
export function defineCommand<Table extends FlagTable>(command: Command<Table>): Command {
  return command;
}
