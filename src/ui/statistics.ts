import type { RunStatistics } from "../operations/mod.ts";

/**
 * Renders the paragraph that follows a run's summary. It is empty if no call was saved and no step was
 * retried.
 */
export function renderStatistics({ savedCalls, retriedSteps }: RunStatistics): string {
  const sentences = [
    ...savedCalls > 0 ? [`Batching saved ${savedCalls} API ${savedCalls === 1 ? "call" : "calls"}.`] : [],
    ...retriedSteps > 0 ? [`${retriedSteps} ${retriedSteps === 1 ? "step was" : "steps were"} retried.`] : [],
  ];
  return sentences.length === 0 ? "" : `\n${sentences.join(" ")}\n`;
}
