/** Saved plans: a plan with all that another process needs to show or apply it. */
import { deferred } from "../platform/mod.ts";

export const decodeSavedPlan = deferred(() => import("./file.ts"), "decodeSavedPlan");
export const encodeSavedPlan = deferred(() => import("./file.ts"), "encodeSavedPlan");
export const looksLikePlan = deferred(() => import("./file.ts"), "looksLikePlan");
export { type PlanInputs, type SavedPlan } from "./model.ts";
