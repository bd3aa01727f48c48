import type { Diagnostic } from "../diagnostics/mod.ts";
import type { ApplySummary, Environment, Notice, PlanWithSchemas } from "../operations/mod.ts";
import type { Plan, PlanMode } from "../plan/mod.ts";
import { childIsPrompting } from "../platform/mod.ts";
import type { Progress } from "../runtime/mod.ts";
import { printable } from "../wording/mod.ts";
import { type DiagnosticSettings, renderDiagnostics } from "./diagnostics.ts";
import type { UiEvent } from "./events/event.ts";
import { renderStatistics } from "./statistics.ts";
import { createInitView, type InitProgress } from "./init.ts";
import { renderOutputs } from "./outputs.ts";
import { renderPlan } from "./plan.ts";
import { summaryLine } from "./plan_summary.ts";
import { createProgressView } from "./progress.ts";
import { createLineReader } from "./prompt.ts";
import { renderRecovery, RESUMING } from "./recovery.ts";
import { createScreen, type OutputStream, type Screen } from "./screen.ts";
import { createStyle, type Style } from "./style.ts";

interface TerminalSettings {
  readonly colour?: false;
  readonly diagnostics?: DiagnosticSettings;
  /** Leaves out the lines about each step. */
  readonly concise?: boolean;
  readonly showSensitive?: boolean;
}

/** All that a command shows or asks. Results go to standard output, all else to standard error. */
export interface TerminalView {
  readonly style: Style;
  /** Whether standard output is a terminal, and not a pipe or a file. */
  readonly interactive: boolean;
  configure(settings: TerminalSettings): void;
  out(text: string): void;
  /** Set with `-json`. Prints an event that only one command has. */
  emit?(event: UiEvent): void;
  /** Set with `-json-into`: the view of the text and that of the events, for a command with events of its own. */
  readonly parts?: readonly TerminalView[];
  /** Prints a line about the run itself to standard error. */
  notice(text: string): void;
  /** Shows `diagnostics` after the warnings that have been held back. */
  report(diagnostics?: readonly Diagnostic[]): void;
  /** Warnings are held back until the next `report`, so that similar ones are shown once. */
  onProgress(progress: Progress): void;
  onNotice(notice: Notice): void;
  onInit(event: InitProgress): void;
  showPlan(planned: PlanWithSchemas): void;
  /** Called when the apply of `plan` begins, so that progress is counted against it. */
  applying(plan: Plan): void;
  /** Prints the summary of an apply that succeeded. */
  showSummary(mode: PlanMode, summary: ApplySummary): void;
  showOutputs(outputs: ApplySummary["outputs"]): void;
  /** Asks a question. Returns undefined at the end of the input, or when `signal` aborts. */
  ask(question: string, signal: AbortSignal, secret?: boolean): Promise<string | undefined>;
  /** Resolves when all output has been written. */
  close(): Promise<void>;
}

export interface Terminal extends TerminalView {
  /**
   * After this call, all output is JSON events on standard output, errors included. Only then is their code
   * loaded.
   */
  switchToEvents(): Promise<void>;
  /** After this call, all that is shown is also written to `file` as JSON events. */
  copyEventsTo(file: OutputStream): Promise<void>;
}

const MIN_COLUMNS = 40;
const MAX_COLUMNS = 100;

function proseColumns(): number | undefined {
  if (!Deno.stderr.isTerminal()) return undefined;
  try {
    return Math.min(MAX_COLUMNS, Math.max(MIN_COLUMNS, Deno.consoleSize().columns - 1));
  } catch {
    return undefined;
  }
}

function createTextTerminal(env: Environment, screen: Screen): TerminalView {
  const readLine = createLineReader(Deno.stdin);
  const interactive = Deno.stdout.isTerminal();
  const capable = (isTerminal: boolean): boolean => isTerminal && env.TERM !== "dumb";
  const forced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== "0";
  let colour = !env.NO_COLOR;
  let diagnosticSettings: DiagnosticSettings = {};
  let concise = false;
  let showSensitive = false;
  const styleFor = (isTerminal: boolean): Style =>
    createStyle(() => colour && (forced || capable(isTerminal)));
  const [style, errorStyle] = [styleFor(interactive), styleFor(Deno.stderr.isTerminal())];
  const live = capable(interactive) && !env.TF_IN_AUTOMATION;
  const progress = createProgressView(screen, style, live);
  const held: Diagnostic[] = [];

  function show(diagnostics: readonly Diagnostic[]): void {
    if (diagnostics.length === 0) return;
    screen.err(
      renderDiagnostics(diagnostics, { ...diagnosticSettings, style: errorStyle, columns: proseColumns() }),
    );
  }

  function report(diagnostics: readonly Diagnostic[] = []): void {
    progress.pause();
    show([...held.splice(0), ...diagnostics]);
  }

  function out(text: string): void {
    progress.pause();
    screen.out(text);
  }

  const notice = (text: string): void => screen.err(`${errorStyle.yellow(printable(text))}\n`);

  return {
    style,
    interactive,
    configure(settings): void {
      colour &&= settings.colour ?? true;
      diagnosticSettings = settings.diagnostics ?? diagnosticSettings;
      concise = settings.concise ?? concise;
      showSensitive = settings.showSensitive ?? showSensitive;
    },
    out,
    notice,
    report,
    onProgress(event: Progress): void {
      if (event.kind === "warning") held.push(event.diagnostic);
      else if (!concise) progress.report(event);
    },
    onNotice(event: Notice): void {
      if (event.kind === "saved") progress.saved();
      else if (event.kind === "forecast") progress.forecast(event.timeLeft);
      else if (event.kind === "warning") show([event.diagnostic]);
      else if (event.kind === "recovered") screen.err(renderRecovery({ ...event, inDoubt: [] }, errorStyle));
      else if (event.kind === "resuming") notice(RESUMING);
      else {
        const holder = event.holder ? `, which ${event.holder.Who} holds for ${event.holder.Operation}` : "";
        notice(`Waiting for the state lock${holder}...`);
      }
    },
    onInit: createInitView(screen, live),
    showPlan({ plan, schemas, relevantDrift, statistics, failed }): void {
      out(
        renderPlan(plan, schemas, style, { relevantDrift, showSensitive, failed }) +
          (statistics ? renderStatistics(statistics) : ""),
      );
    },
    applying: progress.applying,
    showSummary: (mode, summary) =>
      out(
        `\n${style.bold(style.green(summaryLine(mode, summary)))}\n${renderStatistics(summary.statistics)}`,
      ),
    showOutputs(outputs): void {
      if (outputs.size > 0) out(`\n${style.bold("Outputs:")}\n\n${renderOutputs(outputs, showSensitive)}`);
    },
    async ask(question: string, signal: AbortSignal, secret: boolean = false): Promise<string | undefined> {
      progress.pause();
      screen.out(`${question}\n  ${style.bold("Enter a value:")} `);
      const answer = await readLine(signal, secret);
      screen.out("\n");
      return answer;
    },
    close(): Promise<void> {
      report();
      return screen.drained();
    },
  };
}

/** `onFailure` is called when standard output or standard error can no longer be written. */
export function createTerminal(env: Environment, onFailure: (cause: unknown) => void): Terminal {
  const screen = createScreen(Deno.stdout, Deno.stderr, onFailure, childIsPrompting);
  const terminal: Terminal = {
    ...createTextTerminal(env, screen),
    async switchToEvents(): Promise<void> {
      Object.assign(terminal, (await import("./events/terminal.ts")).createEventTerminal(screen));
    },
    async copyEventsTo(file: OutputStream): Promise<void> {
      const { withEventsCopy } = await import("./events/copy.ts");
      Object.assign(terminal, withEventsCopy({ ...terminal }, file, onFailure));
    },
  };
  return terminal;
}
