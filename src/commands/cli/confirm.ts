import { fail } from "../../diagnostics/mod.ts";
import type { CommandContext } from "./command.ts";

/**
 * Asks a question, and returns whether the answer is "yes". If the input has ended, the error names `flag`,
 * which lets a script skip the question. Without a `flag`, that counts as a no.
 */
export async function confirm(
  question: string,
  flag: string | undefined,
  { terminal, abort }: CommandContext,
): Promise<boolean> {
  const text = `${terminal.style.bold(question)}\n  Only 'yes' will be accepted to approve.\n`;
  const answer = await terminal.ask(text, abort.graceful);
  if (answer !== undefined || abort.graceful.aborted || !flag) return answer?.trim() === "yes";
  return fail(
    "Approval required",
    `The input ended without an answer. Nothing was changed. In a script, use ${flag}.`,
  );
}
