import { deferred } from "../platform/mod.ts";

export { createPlan, type CreatePlanOptions } from "./create_plan.ts";
export { type CreateStatus, isLearnable, learnCreates, wasNeverSent } from "./cut_off/learn.ts";
export { remainingPlan } from "./cut_off/remaining_plan.ts";
export * from "./model.ts";

export const importInstance = deferred(() => import("./import_instance.ts"), "importInstance");
