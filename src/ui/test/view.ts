import type { RunResult, SuiteResult, TestEvent, TestStatus } from "../../operations/test/mod.ts";
import { printableLine } from "../../wording/mod.ts";
import { renderPlan } from "../plan.ts";
import { renderState } from "../state.ts";
import type { TerminalView } from "../terminal.ts";
import { summaryEvent, uiEventsOf } from "./events.ts";
import { progressWord, recoveredLine, statusWord, summaryParts, teardownDiagnostics } from "./wording.ts";

export interface TestView {
  onEvent(event: TestEvent): void;
  showSummary(result: SuiteResult): void;
}

function createTextView(terminal: TerminalView): TestView {
  const { style, out, report } = terminal;
  const verdict = (status: TestStatus): string =>
    (status === "pass" ? style.green : status === "skip" ? style.dim : style.red)(statusWord(status));

  function showRun({ name, status, shown, diagnostics }: RunResult): void {
    out(`  run "${name}"... ${verdict(status)}\n`);
    if (shown?.kind === "plan") out(`${renderPlan(shown.plan, shown.schemas, style)}\n`);
    if (shown?.kind === "state") out(`\n${renderState(shown.state, shown.schemas, style)}\n`);
    report(diagnostics);
  }

  return {
    onEvent(event: TestEvent): void {
      switch (event.kind) {
        case "file":
          return out(`${printableLine(event.path)}... ${style.dim(progressWord(event.progress))}\n`);
        case "run-finished":
          return showRun(event.result);
        case "recovered":
          if (event.teardown.destroyed > 0) terminal.notice(recoveredLine(event.teardown));
          return report(teardownDiagnostics(event.teardown, true));
        case "torn-down":
          return report(teardownDiagnostics(event.teardown, false));
        case "file-finished":
          return out(`${printableLine(event.result.path)}... ${verdict(event.result.status)}\n`);
        case "warnings":
          return report(event.diagnostics);
      }
    },
    showSummary(result: SuiteResult): void {
      const { verdict, counts } = summaryParts(result);
      out(`\n${(result.status === "pass" ? style.green : style.red)(verdict)} ${counts}\n`);
    },
  };
}

/** Prints the lines that Terraform prints, with `-json` its events, and with `-json-into` both. */
export function createTestView(terminal: TerminalView): TestView {
  const { emit, parts } = terminal;
  if (parts) {
    const views = parts.map(createTestView);
    return {
      onEvent: (event) => views.forEach((view) => view.onEvent(event)),
      showSummary: (result) => views.forEach((view) => view.showSummary(result)),
    };
  }
  if (emit === undefined) return createTextView(terminal);
  return {
    onEvent: (event) => uiEventsOf(event).forEach((each) => emit(each)),
    showSummary: (result) => emit(summaryEvent(result)),
  };
}
