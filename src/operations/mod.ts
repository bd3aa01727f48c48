/**
 * What most commands need: opening a folder, planning, and the types. A command imports any other operation
 * from that operation's own file, so that it loads no operation but the one it runs.
 */
export type { ApplySummary } from "./run/apply.ts";
export { type Environment, type FolderOptions, openFolder, selectedWorkspace } from "./folder/folder.ts";
export type { RunStatistics } from "./run/engine.ts";
export type { InitOptions } from "./init.ts";
export type { PlanOptions, StateOptions } from "./library_options.ts";
export { planFolder, type PlanWithSchemas, type RunOptions } from "./run/plan.ts";
export type { RecoveryReport } from "./run/recover.ts";
export type { LockOptions, Notice } from "./session.ts";
export type { ConfigWithSchemas } from "./inspect/configuration.ts";
export type { Shown, ShownPlan } from "./show.ts";
export type { ProviderReplacement } from "./state/replace_provider.ts";
