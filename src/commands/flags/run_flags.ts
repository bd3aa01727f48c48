import { type InstanceAddress, parseInstance, parseTarget, type Target } from "../../addresses/mod.ts";
import { fail, warning } from "../../diagnostics/mod.ts";
import type { RunOptions } from "../../operations/mod.ts";
import { MAX_RETRIES } from "../../retry/mod.ts";
import type { CommandContext } from "../cli/command.ts";
import {
  countFlag,
  DIAGNOSTIC_FLAGS,
  type DiagnosticFlags,
  EVENT_FLAGS,
  type EventFlags,
  type Flag,
  type FlagValues,
  listFlag,
  pathFlag,
  pathsFlag,
  switchFlag,
} from "./flags.ts";
import {
  INPUT_FLAG,
  LOCK_FLAGS,
  type LockFlags,
  lockOptions,
  SHOW_SENSITIVE_FLAG,
  VARIABLE_FLAGS,
  type VariableFlags,
} from "./shared_flags.ts";

/** The flags of every command that makes a plan. */
export type RunFlags = VariableFlags & LockFlags & DiagnosticFlags & EventFlags & {
  readonly "target": Flag<readonly Target[]>;
  readonly "exclude": Flag<readonly Target[]>;
  readonly "target-file": Flag<readonly string[]>;
  readonly "exclude-file": Flag<readonly string[]>;
  readonly "refresh": Flag<boolean>;
  readonly "minimal-refresh": Flag<boolean>;
  readonly "input": Flag<boolean>;
  readonly "parallelism": Flag<number>;
  readonly "retries": Flag<number>;
  readonly "batch": Flag<boolean>;
  readonly "gateway": Flag<boolean>;
  readonly "in-doubt": Flag<RunOptions["inDoubt"]>;
  readonly "timing": Flag<boolean>;
  readonly "trace": Flag<string | undefined>;
  readonly "concise": Flag<boolean>;
  readonly "show-sensitive": Flag<boolean>;
  readonly "state": Flag<string | undefined>;
};

/** The flags that `destroy` lacks. */
export type ModeFlags = {
  readonly "destroy": Flag<boolean>;
  readonly "refresh-only": Flag<boolean>;
  readonly "replace": Flag<readonly InstanceAddress[]>;
};

const TARGET = `the address of a resource or a module, such as 'terraform_data.web["a"]' or module.network`;

function parseManagedInstance(text: string): InstanceAddress | undefined {
  const address = parseInstance(text);
  return address?.mode === "managed" ? address : undefined;
}

export const RUN_FLAGS: RunFlags = {
  "target": listFlag("ADDRESS", "Plan only this and what it depends on. Repeatable.", TARGET, parseTarget),
  "exclude": listFlag("ADDRESS", "Leave out this and what depends on it. Repeatable.", TARGET, parseTarget),
  "target-file": pathsFlag("As -target, for each address in this file, one a line. Repeatable."),
  "exclude-file": pathsFlag("As -exclude, for each address in this file, one a line. Repeatable."),
  "refresh": switchFlag("Trust the state instead of reading the real objects.", true),
  "minimal-refresh": switchFlag(
    "Read only the real objects that the plan would change. Other drift goes unseen.",
  ),
  ...VARIABLE_FLAGS,
  "input": INPUT_FLAG,
  ...LOCK_FLAGS,
  "parallelism": countFlag("How many operations may run at once. Default: 10.", 10),
  "retries": {
    help:
      `How often to retry a destroy, read or update that fails for a passing reason. Default: ${MAX_RETRIES}.`,
    placeholder: "N",
    initial: MAX_RETRIES,
    read: (text) => /^\d$/.test(text) && Number(text) <= MAX_RETRIES ? Number(text) : undefined,
    expects: `a number from 0 to ${MAX_RETRIES}; a rule in holdfast.hcl can allow more`,
  },
  "batch": switchFlag("Send each API call of a provider by itself, without merging.", true),
  "gateway": switchFlag(
    "Let providers call their cloud directly. A create that is cut off then stays in doubt.",
    true,
  ),
  "in-doubt": {
    help:
      "What to do about a create that an earlier run left in doubt and that cannot be finished: create the " +
      "object again, stop, or adopt an object of its name. Default: create.",
    placeholder: "CHOICE",
    initial: "create",
    read: (text) => (["create", "stop", "adopt"] as const).find((choice) => choice === text),
    expects: "create, stop or adopt",
  },
  "timing": switchFlag("Say where the time went: the critical path, the slowest resources, and the waits."),
  "trace": pathFlag("Write a timeline of the run, which Perfetto opens."),
  ...DIAGNOSTIC_FLAGS,
  "concise": switchFlag("Print no line for each step. It does not affect -json."),
  "show-sensitive": SHOW_SENSITIVE_FLAG,
  ...EVENT_FLAGS,
  "state": pathFlag("Use this state file. Only for the local backend."),
};

export const MODE_FLAGS: ModeFlags = {
  "destroy": switchFlag("Destroy all that the state tracks."),
  "refresh-only": switchFlag("Only bring the state up to date with the real objects."),
  "replace": listFlag(
    "ADDRESS",
    "Replace this instance even if it has not changed. Repeatable.",
    "the address of one managed resource instance, such as 'terraform_data.web[0]'",
    parseManagedInstance,
  ),
};

async function targeting(
  flags: FlagValues<RunFlags>,
  { dir, terminal }: CommandContext,
): Promise<Pick<RunOptions, "targets" | "excludes">> {
  const read = async (paths: readonly string[]): Promise<Target[]> =>
    paths.length === 0 ? [] : await (await import("./target_files.ts")).readTargetFiles(dir, paths);
  const targets = [...flags.target, ...await read(flags["target-file"])];
  if (targets.length === 0 && flags["target-file"].length > 0) {
    terminal.report([
      warning("-target-file names nothing", "As in OpenTofu, the run then includes every resource."),
    ]);
  }
  return { targets, excludes: [...flags.exclude, ...await read(flags["exclude-file"])] };
}

export async function runOptions(
  flags: FlagValues<RunFlags & ModeFlags>,
  context: CommandContext,
): Promise<RunOptions> {
  const isGiven = (name: "target" | "exclude"): boolean =>
    flags[name].length + flags[`${name}-file`].length > 0;
  const conflicts: readonly (readonly [boolean, string])[] = [
    [flags.destroy && flags["refresh-only"], "-destroy and -refresh-only"],
    [flags["refresh-only"] && !flags.refresh, "-refresh-only and -refresh=false"],
    [flags["minimal-refresh"] && !flags.refresh, "-minimal-refresh and -refresh=false"],
    [flags["minimal-refresh"] && flags["refresh-only"], "-minimal-refresh and -refresh-only"],
    [flags.replace.length > 0 && flags.destroy, "-replace and -destroy"],
    [flags.replace.length > 0 && flags["refresh-only"], "-replace and -refresh-only"],
    [isGiven("target") && isGiven("exclude"), "-target and -exclude"],
  ];
  for (const [holds, names] of conflicts) {
    if (holds) fail("Incompatible flags", `${names} cannot be used together. Leave out one of them.`);
  }
  context.terminal.configure({ concise: flags.concise, showSensitive: flags["show-sensitive"] });
  return {
    ...lockOptions(flags, context),
    ...await targeting(flags, context),
    mode: flags.destroy ? "destroy" : flags["refresh-only"] ? "refresh-only" : "normal",
    refresh: flags["minimal-refresh"] ? "minimal" : flags.refresh,
    replace: flags.replace,
    parallelism: flags.parallelism,
    retries: flags.retries,
    batch: flags.batch,
    gateway: flags.gateway,
    inDoubt: flags["in-doubt"],
    timeline: context.timeline,
    onProgress: context.terminal.onProgress,
    onFailedPlan: context.terminal.showPlan,
  };
}
