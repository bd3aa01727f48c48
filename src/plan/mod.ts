/** Makes a plan from a configuration and a state. */
export { createPlan, type CreatePlanOptions } from "./create_plan.ts";
export { type CreateStatus, isLearnable, learnCreates, wasNeverSent } from "./cut_off/learn.ts";
export { remainingPlan } from "./cut_off/remaining_plan.ts";
export * from "./model.ts";
export { importInstance } from "./import_instance.ts";
