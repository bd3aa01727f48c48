import { quote } from "../../addresses/mod.ts";
import { coreLog, fail, messageOf } from "../../diagnostics/mod.ts";
import type { DiagnosticSettings } from "../../ui/mod.ts";
import { ALIASES, COMMANDS, UNSUPPORTED_COMMANDS } from "./catalogue.ts";
import { type Command, type CommandContext, flagsOf } from "./command.ts";
import { environmentArgs, refuseUnreadableSettings } from "./environment_args.ts";
import {
  type DiagnosticFlags,
  EVENTS_FILE_FLAG,
  EVENTS_FLAG,
  type FlagTable,
  type FlagValues,
  parseArguments,
  parseBool,
  type ParsedArguments,
} from "../flags/flags.ts";
import { commandHelp, operandsOf, overview } from "./help.ts";

const HELP = /^--?(h|help)$/;

/** Splits off the global options, which come before the command's name. */
function globalOptions(argv: readonly string[]): { chdir?: string; help: boolean; words: string[] } {
  const words = [...argv];
  let chdir: string | undefined;
  let help = false;
  while (words[0] === "help" || words[0]?.startsWith("-")) {
    const word = words.shift()!;
    if (word === "help" || HELP.test(word)) help = true;
    else if (/^--?(v|version)$/.test(word)) words.unshift("version");
    else if (/^--?chdir(=|$)/.test(word)) {
      chdir = (word.includes("=") ? word.slice(word.indexOf("=") + 1) : words.shift()) ||
        fail("Missing value for -chdir", "-chdir takes the path of a folder.");
    } else if (!/^--?no-color$/.test(word) || words.length > 0) {
      fail(
        `Unsupported global option ${word.split("=")[0]}`,
        "Only -chdir, -help and -version go before the command. Put a command's own flags after its name.",
      );
    }
  }
  return { chdir, help, words };
}

function asksForJson(words: readonly string[]): boolean {
  const last = words.findLast((word) => /^--?json(=|$)/.test(word));
  return last !== undefined && parseBool(last.split("=")[1] ?? "true") === true;
}

function checkOperands(name: string, command: Command, operands: readonly string[]): void {
  const { required = [], operand, repeats } = command;
  const usage = `"holdfast ${name}" takes${operandsOf(command) || " only flags"}.`;
  const missing = required[operands.length];
  if (missing !== undefined) fail(`Missing argument ${missing}`, usage);
  const extra = repeats ? undefined : operands[required.length + (operand ? 1 : 0)];
  if (extra === undefined) return;
  fail(
    `Unexpected argument ${quote(extra)}`,
    `${usage} To work in another folder, put -chdir=DIR before the command.`,
  );
}

function refuseCommand(name: string): never {
  return fail(
    `Unsupported command ${quote(name)}`,
    UNSUPPORTED_COMMANDS.has(name)
      ? `holdfast does not have this command. Run it with ${
        UNSUPPORTED_COMMANDS.get(name)
      }, in this same folder.`
      : `holdfast has these commands: ${
        [...COMMANDS.keys()].join(", ")
      }. Run "holdfast help" to see what they do.`,
  );
}

function diagnosticSettings(flags: Partial<FlagValues<DiagnosticFlags>>): DiagnosticSettings {
  return {
    compactWarnings: flags["compact-warnings"],
    consolidateWarnings: flags["consolidate-warnings"],
    consolidateErrors: flags["consolidate-errors"],
    deprecations: flags.deprecation,
  };
}

function changeFolder(path: string): void {
  try {
    Deno.chdir(path);
  } catch (thrown) {
    fail("Invalid value for -chdir", `Cannot enter ${quote(path)}: ${messageOf(thrown)}`);
  }
}

async function runCommand(
  command: Command,
  args: ParsedArguments<FlagTable>,
  context: CommandContext,
): Promise<number> {
  const timing = args.flags.timing === true;
  const trace = typeof args.flags.trace === "string" ? args.flags.trace : undefined;
  if (!timing && trace === undefined) return await command.run(args, context);
  const { timedRun } = await import("./timed_run.ts");
  return await timedRun({ timing, trace }, context, (timed) => command.run(args, timed));
}

/** Finds the command and runs it. `catchSignals` is called first if the command can be interrupted. */
export async function dispatch(
  argv: readonly string[],
  context: Omit<CommandContext, "dir" | "cwd">,
  catchSignals: (command: Command) => void,
): Promise<number> {
  const { terminal, env } = context;
  const { chdir, help, words } = globalOptions(argv);
  if (words[0] === "env") {
    terminal.notice('"env" is an old name for "workspace". Use that in its place.');
    words[0] = "workspace";
  }
  const [first] = words;
  // `providers` is a command and a group at once. It is the group only if one of its subcommands follows.
  const isGroup = COMMANDS.has(first ?? "")
    ? COMMANDS.has(`${first} ${words[1]}`)
    : COMMANDS.keys().some((name) => name.startsWith(`${first} `));
  if (first === undefined || (isGroup && (words[1] ?? "-").startsWith("-"))) {
    terminal.out(overview(first));
    return help || words.some((word) => HELP.test(word)) ? 0 : 1;
  }
  const written = words.splice(0, isGroup ? 2 : 1).join(" ");
  const name = ALIASES.get(written) ?? written;
  const entry = COMMANDS.get(name) ?? refuseCommand(name);
  const { command } = await entry.load();
  const table = flagsOf(command);
  if (help || words.some((word) => HELP.test(word))) {
    terminal.out(commandHelp(name, command, table));
    return 0;
  }
  refuseUnreadableSettings(env);
  const all = [...environmentArgs(name, env), ...words];
  // This is checked before parsing, so that an error about another flag is shown without colours too.
  if (all.some((word) => /^--?no-color$/.test(word))) terminal.configure({ colour: false });
  if (command.flags.json === EVENTS_FLAG && asksForJson(all)) await terminal.switchToEvents();
  const args = parseArguments(name, table, all);
  if (args.flags["no-color"]) terminal.configure({ colour: false });
  terminal.configure({ diagnostics: diagnosticSettings(args.flags) });
  checkOperands(name, command, args.operands);
  const cwd = Deno.cwd();
  // This comes before -chdir, since TF_LOG_PATH is relative to where holdfast was started. Only the names of
  // flags are logged, because their values may be secret.
  coreLog().info?.(`running ${[name, ...args.given.map((flag) => `-${flag.name}`)].join(" ")}`);
  if (chdir !== undefined) changeFolder(chdir);
  const jsonInto = args.flags["json-into"];
  if (jsonInto && args.flags.json) {
    fail("Incompatible flags", "-json and -json-into cannot be used together. Choose one.");
  }
  if (typeof jsonInto === "string" && table["json-into"] === EVENTS_FILE_FLAG) {
    await terminal.copyEventsTo(await (await import("./json_into.ts")).openJsonFile(Deno.cwd(), jsonInto));
  }
  if (command.interruptible) catchSignals(command);
  return await runCommand(command, args, { ...context, cwd, dir: Deno.cwd() });
}
