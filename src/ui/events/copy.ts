/** The terminal for `-json-into`, which shows text and also writes events to a file. */
import { stripVTControlCharacters } from "node:util";
import type { Plan } from "../../plan/mod.ts";
import { createScreen, type OutputStream } from "../screen.ts";
import type { TerminalView } from "../terminal.ts";
import { createEventTerminal } from "./terminal.ts";

/** `onFailure` is called when `file` can no longer be written. */
export function withEventsCopy(
  text: TerminalView,
  file: OutputStream,
  onFailure: (cause: unknown) => void,
): TerminalView {
  const events = createEventTerminal(createScreen(file, file, onFailure));
  const both =
    <Args extends unknown[]>(pick: (view: TerminalView) => (...args: Args) => void) =>
    (...args: Args): void => {
      for (const view of [text, events]) pick(view)(...args);
    };
  let isPlanShown = false;
  return {
    ...text,
    parts: [text, events],
    out(message: string): void {
      text.out(message);
      events.out(stripVTControlCharacters(message));
    },
    notice: both((view) => view.notice),
    report: both((view) => view.report),
    onProgress: both((view) => view.onProgress),
    onNotice: both((view) => view.onNotice),
    onInit: both((view) => view.onInit),
    showPlan(planned): void {
      isPlanShown = true;
      for (const view of [text, events]) view.showPlan(planned);
    },
    applying(plan: Plan): void {
      // A saved plan is not shown to the person again, but the events begin with it. They need no schemas.
      if (!isPlanShown) events.showPlan({ plan, schemas: () => undefined });
      text.applying(plan);
    },
    showSummary: both((view) => view.showSummary),
    showOutputs: both((view) => view.showOutputs),
    async close(): Promise<void> {
      await events.close();
      await text.close();
    },
  };
}
