import { deferred } from "../platform/mod.ts";

export type { ApplySummary } from "./run/apply.ts";
export { type Environment, type FolderOptions, openFolder, selectedWorkspace } from "./folder/folder.ts";
export type { Effort } from "./run/engine.ts";
export type { InitOptions } from "./init.ts";
export {
  libraryAbort,
  libraryFolder,
  libraryRun,
  type PlanOptions,
  type StateOptions,
} from "./library_options.ts";
export { planFolder, type Proposal, type RunOptions } from "./run/plan.ts";
export type { RecoveryReport } from "./run/recover.ts";
export type { LockOptions, Notice } from "./session.ts";
export type { Shown, ShownPlan } from "./show.ts";
export type { ProviderReplacement } from "./state/replace_provider.ts";

export const applyFolder = deferred(() => import("./run/apply.ts"), "applyFolder");
export const importIntoFolder = deferred(() => import("./run/import.ts"), "importIntoFolder");
export const getFolderModules = deferred(() => import("./init.ts"), "getFolderModules");
export const initFolder = deferred(() => import("./init.ts"), "initFolder");
export const installedProviders = deferred(() => import("./init.ts"), "installedProviders");
export const recoverFolder = deferred(() => import("./run/recover.ts"), "recoverFolder");
export const applySavedPlan = deferred(() => import("./run/saved_plan.ts"), "applySavedPlan");
export const readSavedPlan = deferred(() => import("./run/saved_plan.ts"), "readSavedPlan");
export const savePlan = deferred(() => import("./run/saved_plan.ts"), "savePlan");
export const readToShow = deferred(() => import("./show.ts"), "readToShow");
export const openStateFolder = deferred(() => import("./folder/state_folder.ts"), "openStateFolder");
export const listInstances = deferred(() => import("./state/list.ts"), "listInstances");
export const moveInState = deferred(() => import("./state/mv.ts"), "moveInState");
export const pushState = deferred(() => import("./state/push.ts"), "pushState");
export const replaceStateProvider = deferred(
  () => import("./state/replace_provider.ts"),
  "replaceStateProvider",
);
export const removeFromState = deferred(() => import("./state/rm.ts"), "removeFromState");
export const readInstance = deferred(() => import("./state/show.ts"), "readInstance");
export const setTainted = deferred(() => import("./state/taint.ts"), "setTainted");
export const validateFolder = deferred(() => import("./run/validate.ts"), "validateFolder");
export const createWorkspace = deferred(() => import("./backend/workspace.ts"), "createWorkspace");
export const deleteWorkspace = deferred(() => import("./backend/workspace.ts"), "deleteWorkspace");
export const listWorkspaces = deferred(() => import("./backend/workspace.ts"), "listWorkspaces");
export const selectWorkspace = deferred(() => import("./backend/workspace.ts"), "selectWorkspace");
