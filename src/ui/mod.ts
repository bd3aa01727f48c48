import { deferred } from "../platform/mod.ts";

export { renderDiagnostics } from "./diagnostics.ts";
export { renderJson, renderLiteral, renderOutputs, renderOutputsJson, renderRaw } from "./outputs.ts";
export { recoveryJson, renderRecovery } from "./recovery.ts";
export { createStyle, type Style } from "./style.ts";
export { createTerminal, type Terminal } from "./terminal.ts";

export const planJson = deferred(() => import("./json/plan.ts"), "planJson");
export const noStateJson = deferred(() => import("./json/state.ts"), "noStateJson");
export const stateJson = deferred(() => import("./json/state.ts"), "stateJson");
export const renderState = deferred(() => import("./state.ts"), "renderState");
export const renderStoredObject = deferred(() => import("./state.ts"), "renderStoredObject");
export const validationJson = deferred(() => import("./events/diagnostic.ts"), "validationJson");
export const renderPlan = deferred(() => import("./plan.ts"), "renderPlan");
