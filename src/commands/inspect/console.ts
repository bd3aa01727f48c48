import { diagnosticsOf, warning } from "../../diagnostics/mod.ts";
import { withInspection } from "../../operations/inspect/console.ts";
import { openFolder } from "../../operations/mod.ts";
import { startedAs } from "../../platform/mod.ts";
import type { Progress } from "../../runtime/mod.ts";
import { type Command, type CommandContext, defineCommand } from "../cli/command.ts";
import { DIAGNOSTIC_FLAGS, switchFlag } from "../flags/flags.ts";
import { RUN_FLAGS } from "../flags/run_flags.ts";
import { folderOptions, LOCK_FLAGS, VARIABLE_FLAGS } from "../flags/shared_flags.ts";
import { type ConsoleSession, createConsoleSession, limitLength } from "./console_session.ts";

/** The chunks of `stream` until it ends or `signal` aborts. A read of the standard input cannot be cancelled. */
async function* untilAborted<T>(stream: ReadableStream<T>, signal: AbortSignal): AsyncGenerator<T> {
  const reader = stream.getReader();
  const aborted = Promise.withResolvers<{ done: true }>();
  signal.addEventListener("abort", () => aborted.resolve({ done: true }));
  while (!signal.aborted) {
    const next = await Promise.race([reader.read(), aborted.promise]);
    if (next.done) return;
    yield next.value;
  }
}

/** A mistake is shown, and the session goes on. */
async function runOnTerminal(session: ConsoleSession, { terminal, abort }: CommandContext): Promise<void> {
  const { openLineEditor } = await import("../../ui/line_editor.ts");
  using editor = openLineEditor();
  const prompt = async (): Promise<void> => {
    // The editor draws by itself, so all earlier output must have been written.
    await terminal.close();
    editor.prompt(session.isPending() ? ". " : "> ");
  };
  await prompt();
  for await (const line of untilAborted(editor.lines, abort.graceful)) {
    if (line === undefined && !session.isPending()) break;
    try {
      if (line === undefined) session.discard();
      else for await (const text of session.feed(`${line}\n`, true)) terminal.out(text && `${text}\n`);
    } catch (thrown) {
      session.discard();
      terminal.report(diagnosticsOf(thrown));
    }
    if (session.hasExited()) return;
    await prompt();
  }
  terminal.out("\n");
}

/** Answers each line as it arrives. The first mistake ends the input. */
async function* pipedAnswers(session: ConsoleSession, signal: AbortSignal): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of untilAborted(Deno.stdin.readable.pipeThrough(new TextDecoderStream()), signal)) {
    const end = chunk.lastIndexOf("\n") + 1;
    if (end > 0) yield* session.feed(partial + chunk.slice(0, end), true);
    if (session.hasExited()) return;
    partial = end > 0 ? chunk.slice(end) : partial + chunk;
    limitLength(partial);
  }
  if (!signal.aborted) yield* session.feed(partial && `${partial}\n`, false);
}

/** OpenTofu prints every answer. Terraform prints only the last, which scripts that call it rely on. */
async function runPiped(session: ConsoleSession, { terminal, abort }: CommandContext): Promise<void> {
  const lastOnly = startedAs() === "terraform";
  let last = "";
  for await (last of pipedAnswers(session, abort.graceful)) if (!lastOnly) terminal.out(`${last}\n`);
  if (lastOnly) terminal.out(`${last}\n`);
}

export const command: Command = defineCommand({
  description: "Prints the value of each expression that you type or pipe in, with the root module's " +
    "variables, locals and resources. It takes no lock and changes nothing.",
  flags: {
    "plan": switchFlag("Make a plan first, and show the values that it expects, not those in the state."),
    "state": RUN_FLAGS.state,
    ...DIAGNOSTIC_FLAGS,
    "lock": { ...LOCK_FLAGS.lock, help: "Has no effect: the console takes no lock." },
    "lock-timeout": { ...LOCK_FLAGS["lock-timeout"], help: "Has no effect either." },
    ...VARIABLE_FLAGS,
  },
  interruptible: true,
  stopsQuietly: true,
  async run(args, context): Promise<number> {
    const { terminal, abort } = context;
    const folder = await openFolder(folderOptions(args, context));
    const onProgress = (progress: Progress): void => {
      if (progress.kind === "warning") terminal.onProgress(progress);
    };
    const options = { abort, onProgress, parallelism: RUN_FLAGS.parallelism.initial, plan: args.flags.plan };
    await withInspection(folder, options, async (inspection) => {
      const { errors } = inspection;
      const caveat = warning("Some values are unknown", "They depend on what could not be evaluated.");
      terminal.report(errors.length > 0 ? [...errors, caveat] : []);
      const run = Deno.stdin.isTerminal() ? runOnTerminal : runPiped;
      await run(createConsoleSession(inspection), context);
    });
    return abort.graceful.aborted ? 1 : 0;
  },
});
