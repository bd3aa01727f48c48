import { fail, messageOf } from "../../diagnostics/mod.ts";
import { runTests } from "../../operations/test/mod.ts";
import { pathFrom } from "../../platform/mod.ts";
import { createTestView, junitReport } from "../../ui/test/mod.ts";
import { type Command, type CommandContext, defineCommand } from "../cli/command.ts";
import { DIAGNOSTIC_FLAGS, EVENT_FLAGS, listFlag, pathFlag, switchFlag } from "../flags/flags.ts";
import { RUN_FLAGS } from "../flags/run_flags.ts";
import { folderOptions, TEST_DIRECTORY_FLAG, VARIABLE_FLAGS } from "../flags/shared_flags.ts";

function announceInterrupts({ abort, terminal }: CommandContext): void {
  abort.graceful.addEventListener("abort", () => {
    terminal.notice(
      `Stopping (${abort.graceful.reason}): the other runs are skipped, and the test's objects destroyed.`,
    );
    terminal.notice('Interrupt again to stop at once. The next "holdfast test" then destroys them.');
  });
}

export const command: Command = defineCommand({
  description:
    "Runs the test files of the folder and of its test folder. Unless they use mocks, tests create " +
    "real objects, in states of their own, and destroy them at the end. It first destroys what a test that was " +
    "killed has left.",
  flags: {
    "filter": listFlag("PATH", "Run only this test file. Repeatable.", "a path", (text) => text || undefined),
    "test-directory": TEST_DIRECTORY_FLAG,
    ...VARIABLE_FLAGS,
    "verbose": switchFlag("Print the plan or the state of each run."),
    "parallelism": RUN_FLAGS.parallelism,
    ...DIAGNOSTIC_FLAGS,
    ...EVENT_FLAGS,
    "junit-xml": pathFlag("Also write the results to this file, as JUnit XML."),
  },
  interruptible: true,
  stopsQuietly: true,
  async run(args, context): Promise<number> {
    const { flags, flags: { "junit-xml": report } } = args;
    const { terminal, abort, dir } = context;
    announceInterrupts(context);
    const view = createTestView(terminal);
    const result = await runTests(folderOptions(args, context), {
      testDirectory: flags["test-directory"],
      filters: flags.filter,
      verbose: flags.verbose,
      parallelism: flags.parallelism,
      abort,
      onEvent: view.onEvent,
    });
    view.showSummary(result);
    if (report !== undefined) {
      await Deno.writeTextFile(pathFrom(dir, report), junitReport(result))
        .catch((thrown) =>
          fail("Cannot write the JUnit report", `Writing ${report} failed: ${messageOf(thrown)}`)
        );
    }
    return result.status === "pass" ? 0 : 1;
  },
});
