import { fail } from "../../diagnostics/mod.ts";
import type { Context } from "./command.ts";

/** Whether the answer is "yes". `flag` is what a script gives in place of an answer. */
export async function confirm(
  question: string,
  flag: string,
  { terminal, abort }: Context,
): Promise<boolean> {
  const text = `${terminal.style.bold(question)}\n  Only 'yes' will be accepted to approve.\n`;
  const answer = await terminal.ask(text, abort.graceful);
  if (answer !== undefined || abort.graceful.aborted) return answer?.trim() === "yes";
  return fail(
    "Approval required",
    `The input ended without an answer. Nothing was changed. In a script, use ${flag}.`,
  );
}
