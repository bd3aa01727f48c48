/** Saved plans: a plan with all that another process needs to show or apply it. */
export type { PlanInputs, SavedPlan } from "./model.ts";
export * from "./file.ts";
export { createValueReader, createValueWriter, type SavedValue } from "./value_codec.ts";
