import { deferred } from "../platform/mod.ts";

export { createPlan, type PlanOptions } from "./create_plan.ts";
export type { Engine } from "./engine.ts";
export * from "./model.ts";
export * from "./progress.ts";
export { createProviderPool, type ProviderSource } from "./provider_pool.ts";
export type { Ingredients, SavedPlan } from "./saved/model.ts";
export { fetchSchemas, loadSchemas, type Schemas } from "./schemas.ts";
export { validate } from "./validate.ts";

// An apply walks the configuration once more, with the same parts.
export { noObject, type Proposal, proposals, propose, unchanged } from "./diff.ts";
export { LOCAL_EXEC_SCHEMA } from "./local_exec_schema.ts";
export { objectName } from "./planning/planning.ts";
export { removedBlockFor } from "./removed.ts";
export { select, type Selection } from "./selection.ts";
export { type Bookkeeping, decodeObject, encodeObject, privateOf, visibleValue } from "./stored_object.ts";
export type { Node, ProviderNode, ResourceNode } from "./structure/node.ts";
export { awaitedInstance } from "./structure/self_references.ts";
export { resourceNode, storedProviderNode } from "./structure/structure.ts";
export { checkResults, conditionCount } from "./walk/check_log.ts";
export { connect, connectBinding, type Connection } from "./walk/connection.ts";
export * from "./walk/instance.ts";
export { addressIn, createModuleInstance, findModule, type ModuleInstance } from "./walk/module_instance.ts";
export { evaluateNode } from "./walk/named_values.ts";
export { blankedFailure, errorAbout, errorsIn, failAbout, providerFault } from "./walk/replies.ts";
export { createRetrier } from "./walk/retrying.ts";
export { mayBeRouted, routed, type RoutedConnection } from "./walk/routing.ts";
export { readObject } from "./planning/refresh.ts";
export { inScope, type Place } from "./walk/scope.ts";
export { validateConfig } from "./walk/validation.ts";
export { attempt, forAll, inSlot, startWalk, throwIfAborted, type Walk, warn } from "./walk/walk.ts";

export const importInstance = deferred(() => import("./import_instance.ts"), "importInstance");
export const decodeSavedPlan = deferred(() => import("./saved/file.ts"), "decodeSavedPlan");
export const encodeSavedPlan = deferred(() => import("./saved/file.ts"), "encodeSavedPlan");
export const looksLikePlan = deferred(() => import("./saved/file.ts"), "looksLikePlan");
export const readDataSource = deferred(() => import("./walk/data_source.ts"), "readDataSource");
export const openEphemeral = deferred(() => import("./walk/ephemeral.ts"), "openEphemeral");
