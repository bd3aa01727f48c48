import { LANGUAGE_VERSION } from "../../config/mod.ts";
import { type Diagnostic, fail, isError } from "../../diagnostics/mod.ts";
import type { Notice } from "../../operations/mod.ts";
import { distinctDiagnostics } from "../diagnostics.ts";
import { createInitView } from "../init.ts";
import { renderJson } from "../outputs.ts";
import { renderRecovery, RESUMING } from "../recovery.ts";
import type { Screen } from "../screen.ts";
import { createStyle } from "../style.ts";
import type { TerminalView } from "../terminal.ts";
import { diagnosticJson } from "./diagnostic.ts";
import type { UiEvent } from "./event.ts";
import { planEvents, storedOutputsEvent, summaryEvent } from "./results.ts";
import { stepReporter } from "./steps.ts";

const UI_VERSION = "1.2";

/** Programs that read the events of Terraform and OpenTofu expect six decimal places in the seconds. */
function timestamp(): string {
  return new Date().toISOString().replace("Z", "000Z");
}

export function diagnosticEvent(diagnostic: Diagnostic): UiEvent {
  const [level, label] = isError(diagnostic) ? ["error", "Error"] as const : ["warn", "Warning"] as const;
  const fields = { diagnostic: diagnosticJson(diagnostic) };
  return { type: "diagnostic", level, message: `${label}: ${diagnostic.summary}`, fields };
}

/** The terminal for `-json`. It writes everything to standard output, as one JSON object a line. */
export function createEventTerminal(screen: Screen): TerminalView {
  const style = createStyle(() => false);
  const held: Diagnostic[] = [];

  function emit({ type, message, level, fields }: UiEvent): void {
    const head = { "@level": level ?? "info", "@message": message, "@module": "terraform.ui" };
    screen.out(renderJson({ ...head, "@timestamp": timestamp(), ...fields, type }));
  }

  function log(text: string): void {
    if (text.trim() !== "") emit({ type: "log", message: text.trim() });
  }

  function report(diagnostics: readonly Diagnostic[] = []): void {
    for (const each of distinctDiagnostics([...held.splice(0), ...diagnostics])) emit(diagnosticEvent(each));
  }

  const reportStep = stepReporter(emit);
  emit({
    type: "version",
    message: `holdfast, implementing Terraform ${LANGUAGE_VERSION}`,
    fields: { terraform: LANGUAGE_VERSION, ui: UI_VERSION },
  });

  return {
    style,
    interactive: false,
    configure(): void {},
    emit,
    out: log,
    notice: log,
    report,
    onProgress(progress): void {
      if (progress.kind === "warning") held.push(progress.diagnostic);
      else reportStep(progress);
    },
    onNotice(notice: Notice): void {
      if (notice.kind === "warning") emit(diagnosticEvent(notice.diagnostic));
      else if (notice.kind === "recovered") log(renderRecovery({ ...notice, inDoubt: [] }, style));
      else if (notice.kind === "resuming") log(RESUMING);
      else if (notice.kind === "waiting-for-lock") log("Waiting for the state lock...");
    },
    onInit: createInitView({ out: log, footer(): void {} }, false),
    showPlan: ({ plan, statistics, failed }) => planEvents(plan, statistics, failed).forEach(emit),
    applying(): void {},
    showSummary: (mode, summary) => emit(summaryEvent(mode, summary)),
    showOutputs: (outputs) => emit(storedOutputsEvent(outputs)),
    ask: () => fail("Cannot ask a question", "With -json nobody can be asked. Give the answer as a flag."),
    close(): Promise<void> {
      report();
      return screen.drained();
    },
  };
}
