import { deferred } from "../platform/mod.ts";

export type { ApplySummary } from "./apply.ts";
export { type Environment, type FolderOptions, openFolder, selectedWorkspace } from "./folder.ts";
export type { Effort } from "./engine.ts";
export type { InitOptions } from "./init.ts";
export {
  libraryAbort,
  libraryFolder,
  libraryRun,
  type PlanOptions,
  type StateOptions,
} from "./library_options.ts";
export { planFolder, type Proposal, type RunOptions } from "./plan.ts";
export type { RecoveryReport } from "./recover.ts";
export type { LockOptions, Notice } from "./session.ts";
export type { Shown, ShownPlan } from "./show.ts";
export type { ProviderReplacement } from "./state_replace_provider.ts";

export const applyFolder = deferred(() => import("./apply.ts"), "applyFolder");
export const importIntoFolder = deferred(() => import("./import.ts"), "importIntoFolder");
export const getFolderModules = deferred(() => import("./init.ts"), "getFolderModules");
export const initFolder = deferred(() => import("./init.ts"), "initFolder");
export const installedProviders = deferred(() => import("./init.ts"), "installedProviders");
export const recoverFolder = deferred(() => import("./recover.ts"), "recoverFolder");
export const applySavedPlan = deferred(() => import("./saved_plan.ts"), "applySavedPlan");
export const readSavedPlan = deferred(() => import("./saved_plan.ts"), "readSavedPlan");
export const savePlan = deferred(() => import("./saved_plan.ts"), "savePlan");
export const readToShow = deferred(() => import("./show.ts"), "readToShow");
export const openStateFolder = deferred(() => import("./state_folder.ts"), "openStateFolder");
export const listInstances = deferred(() => import("./state_list.ts"), "listInstances");
export const moveInState = deferred(() => import("./state_mv.ts"), "moveInState");
export const pushState = deferred(() => import("./state_push.ts"), "pushState");
export const replaceStateProvider = deferred(
  () => import("./state_replace_provider.ts"),
  "replaceStateProvider",
);
export const removeFromState = deferred(() => import("./state_rm.ts"), "removeFromState");
export const readInstance = deferred(() => import("./state_show.ts"), "readInstance");
export const setTainted = deferred(() => import("./taint.ts"), "setTainted");
export const validateFolder = deferred(() => import("./validate.ts"), "validateFolder");
export const createWorkspace = deferred(() => import("./workspace.ts"), "createWorkspace");
export const deleteWorkspace = deferred(() => import("./workspace.ts"), "deleteWorkspace");
export const listWorkspaces = deferred(() => import("./workspace.ts"), "listWorkspaces");
export const selectWorkspace = deferred(() => import("./workspace.ts"), "selectWorkspace");
