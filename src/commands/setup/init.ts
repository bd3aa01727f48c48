import { fail } from "../../diagnostics/mod.ts";
import { initFolder } from "../../operations/init.ts";
import type { InitOptions } from "../../operations/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { confirm } from "../cli/confirm.ts";
import { WRITE_FLAGS } from "../flags/edit_flags.ts";
import { DIAGNOSTIC_FLAGS, EVENT_FLAGS, type Flag, listFlag, switchFlag } from "../flags/flags.ts";
import {
  folderOptions,
  INPUT_FLAG,
  LOCK_FLAGS,
  lockOptions,
  mayAsk,
  TEST_DIRECTORY_FLAG,
  VARIABLE_FLAGS,
} from "../flags/shared_flags.ts";

const LOCK_FILE_FLAG: Flag<boolean> = {
  help: "Check the providers against the lock file, and never change it.",
  placeholder: "readonly",
  initial: false,
  read: (text) => text === "readonly" ? true : text === "" ? false : undefined,
  expects: '"readonly"',
};

const FROM_MODULE_FLAG: Flag<string> = {
  help: "First copy this module into the folder, which must be empty.",
  placeholder: "SOURCE",
  initial: "",
  read: (text) => text,
  expects: "the source of a module",
};

export const command: Command = defineCommand({
  description: "Prepares a folder: sets up the backend, finds the modules and installs the providers. " +
    "It changes a state only to move it to a new backend, and is safe to repeat.",
  flags: {
    "plugin-dir": listFlag(
      "PATH",
      "Install providers only from this folder. Repeatable.",
      "a path",
      (text) => text || undefined,
    ),
    "upgrade": switchFlag("Choose the newest allowed versions, whatever the lock file says."),
    "lockfile": LOCK_FILE_FLAG,
    ...EVENT_FLAGS,
    "backend": switchFlag("Leave the backend as it is, and do not read the state.", true),
    "backend-config": listFlag(
      "PATH|NAME=VALUE",
      "Add to the arguments of the backend block, from a file or one by one. Repeatable.",
      "a path or NAME=VALUE",
      (text) => text,
    ),
    "migrate-state": switchFlag("Copy the states of the previous backend to the new one."),
    "force-copy": switchFlag("As -migrate-state, and answer yes to its questions."),
    "reconfigure": switchFlag("Use the backend block as it is, and copy nothing from the previous backend."),
    "from-module": FROM_MODULE_FLAG,
    "get": switchFlag("Use only the modules that are here already.", true),
    "test-directory": TEST_DIRECTORY_FLAG,
    ...DIAGNOSTIC_FLAGS,
    ...VARIABLE_FLAGS,
    "input": INPUT_FLAG,
    ...LOCK_FLAGS,
    "ignore-remote-version": WRITE_FLAGS["ignore-remote-version"],
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const { flags } = args;
    const { terminal, env, abort } = context;
    if (flags.upgrade && flags.lockfile) {
      fail(
        "Conflicting flags",
        "-upgrade changes the lock file, which -lockfile=readonly forbids. Pass only one.",
      );
    }
    if (flags["migrate-state"] && flags.reconfigure) {
      fail(
        "Conflicting flags",
        "-migrate-state copies the states that -reconfigure leaves behind. Pass only one.",
      );
    }
    const asks = mayAsk(flags, context);
    const given = flags["backend-config"];
    const backendSetup: InitOptions["backendSetup"] = {
      ...lockOptions(flags, context),
      // As in Terraform and OpenTofu, an empty value cancels the values before it.
      given: given.slice(given.lastIndexOf("") + 1),
      onChange: flags.reconfigure
        ? "reconfigure"
        : flags["migrate-state"] || flags["force-copy"]
        ? "migrate"
        : "refuse",
      confirm: flags["force-copy"]
        ? (): Promise<boolean> => Promise.resolve(true)
        : asks
        ? (question: string): Promise<boolean> =>
          confirm(question, flags.reconfigure ? undefined : "-force-copy", context)
        : undefined,
      askForArgument: asks
        ? (name: string, secret: boolean): Promise<string | undefined> =>
          terminal.ask(terminal.style.bold(name), abort.graceful, secret)
        : undefined,
    };
    const warnings = await initFolder({
      ...folderOptions(args, context),
      backendSetup: flags.backend ? backendSetup : undefined,
      fromModule: flags["from-module"] || undefined,
      pluginDirs: flags["plugin-dir"],
      upgrade: flags.upgrade,
      downloadModules: flags.get,
      readonlyLockFile: flags.lockfile,
      testDirectory: flags["test-directory"],
      signal: context.abort.graceful,
      onEvent: terminal.onInit,
    });
    terminal.report(warnings);
    terminal.out(
      `\n${terminal.style.bold(terminal.style.green("holdfast has been successfully initialized!"))}\n`,
    );
    if (!env.TF_IN_AUTOMATION) terminal.out('\nRun "holdfast plan" to see what would change.\n');
    return 0;
  },
});
