import { wrap } from "../../wording/mod.ts";
import { COMMANDS } from "./catalogue.ts";
import type { Command } from "./command.ts";
import type { FlagTable } from "../flags/flags.ts";

const COLUMNS = 80;

function twoColumns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([term]) => term.length)) + 4;
  return rows.map(([term, text]) =>
    `  ${term}`.padEnd(width) + wrap(text, COLUMNS - width).replaceAll("\n", `\n${" ".repeat(width)}`) + "\n"
  ).join("");
}

/** Returns the help text that lists all commands, or only the subcommands of `group`. */
export function overview(group?: string): string {
  const commands = [...COMMANDS].filter(([name]) => group === undefined || name.startsWith(`${group} `));
  const options = twoColumns([
    ["-chdir=DIR", "Work in DIR instead of the current folder."],
    ["-help", "Show this text, or after a command its flags."],
    ["-version", 'The same as "holdfast version".'],
  ]);
  return `Usage: holdfast [global options] ${group ? `${group} <subcommand>` : "<command>"} [args]\n\n` +
    "Runs Terraform and OpenTofu configurations, and loses nothing when it is killed.\n\n" +
    `Commands:\n${twoColumns(commands.map(([name, { summary }]) => [name, summary]))}\n` +
    `Global options:\n${options}`;
}

/** Formats a command's operands for its usage line, each after a space. */
export function operandsOf({ required = [], operand, repeats }: Command): string {
  const words = [...required, ...operand ? [`[${operand}]`] : []];
  return words.map((word) => ` ${word}`).join("") + (repeats ? "..." : "");
}

export function commandHelp(name: string, command: Command, flags: FlagTable): string {
  const rows = Object.entries(flags).map(([flag, { placeholder, help }]) =>
    [`-${flag}${placeholder ? `=${placeholder}` : ""}`, help] as const
  );
  return `Usage: holdfast [global options] ${name} [options]${operandsOf(command)}\n\n` +
    `${wrap(command.description, COLUMNS)}\n\nOptions:\n${twoColumns(rows)}`;
}
