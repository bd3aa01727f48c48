export { type DiagnosticSettings, isShown, renderDiagnostics } from "./diagnostics.ts";
export { renderJson, renderLiteral, renderOutputs, renderOutputsJson, renderRaw } from "./outputs.ts";
export { recoveryJson, renderRecovery } from "./recovery.ts";
export { createStyle, type Style } from "./style.ts";
export { createTerminal, type Terminal } from "./terminal.ts";

export { renderNextStep, renderPlan } from "./plan.ts";
