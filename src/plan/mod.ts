import { deferred } from "../platform/mod.ts";

export { createPlan, type PlanOptions } from "./create_plan.ts";
export { isLearnable, learnCreates, type Learnt, wasNeverSent } from "./cut_off/learn.ts";
export { remainingPlan } from "./cut_off/remaining_plan.ts";
export * from "./model.ts";

export { objectName } from "./planning.ts";

export const importInstance = deferred(() => import("./import_instance.ts"), "importInstance");
