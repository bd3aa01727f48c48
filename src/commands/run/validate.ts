import { isError } from "../../diagnostics/mod.ts";
import { validateFolder } from "../../operations/run/validate.ts";
import { validationJson } from "../../ui/json/mod.ts";
import { isShown, renderJson } from "../../ui/mod.ts";
import { type Command, defineCommand } from "../cli/command.ts";
import { writeJsonInto } from "../cli/json_into.ts";
import { DIAGNOSTIC_FLAGS, DOCUMENT_FILE_FLAG, switchFlag } from "../flags/flags.ts";
import { folderOptions, TEST_DIRECTORY_FLAG, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

export const command: Command = defineCommand({
  description: "Checks that the configuration is valid for any values of its variables. It needs the " +
    'providers and modules, which "holdfast init -backend=false" installs, but no state and no credentials.',
  flags: {
    "json": switchFlag("Print the result as one JSON document."),
    "json-into": DOCUMENT_FILE_FLAG,
    "no-tests": switchFlag("Do not check the test files."),
    ...DIAGNOSTIC_FLAGS,
    "test-directory": TEST_DIRECTORY_FLAG,
    ...VARIABLE_FLAGS,
  },
  interruptible: true,
  async run(args, context): Promise<number> {
    const { terminal, terminal: { style } } = context;
    const tests = args.flags["no-tests"] ? undefined : { directory: args.flags["test-directory"] };
    const diagnostics = await validateFolder(folderOptions(args, context), context.abort, tests);
    const valid = !diagnostics.some(isError);
    const document = (): string => renderJson(validationJson(diagnostics), 2);
    await writeJsonInto(context.dir, args.flags["json-into"], document);
    if (args.flags.json) terminal.out(document());
    else {
      terminal.report(diagnostics);
      const warns = diagnostics.some((each) => isShown(each, { deprecations: args.flags.deprecation }));
      const caveat = warns ? ", but see the warnings above" : "";
      if (valid) {
        terminal.out(`${style.bold(style.green("Success!"))} The configuration is valid${caveat}.\n`);
      }
    }
    return valid ? 0 : 1;
  },
});
