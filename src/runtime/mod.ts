/** What validating, planning and applying share: the graph of blocks, its walk, scopes and the providers. */
export {
  completedObject,
  type CreateRemains,
  inspectCreate,
  isRecorded,
  type RecordedCreate,
  recorderOf,
  replayCreate,
} from "./cut_off/inspect.ts";
export { decodeRequest, encodeRequest, identifiersOf, isSameRequest } from "./cut_off/request.ts";
export {
  noObject,
  planDestroy,
  planWithProvider,
  type ProviderPlan,
  sameSensitivity,
  unchanged,
} from "./diff.ts";
export type { Engine } from "./engine.ts";
export { followPath } from "./lifecycle_path.ts";
export type { Progress, Step, StepAction } from "./progress.ts";
export { createProviderPool, type ProviderPool, type ProviderSource } from "./provider_pool.ts";
export { removedBlockFor } from "./removed.ts";
export { fetchSchemas, loadSchemas, type Schemas } from "./schemas.ts";
export { namedBlocks, select, type Selection } from "./selection.ts";
export {
  decodeObject,
  encodeObject,
  newDeposedKey,
  NO_METADATA,
  type ObjectMetadata,
  privateOf,
  visibleValue,
  withSensitive,
} from "./stored_object.ts";
export { outputChange, staleOutputChange } from "./stored_output.ts";
export {
  callId,
  idIn,
  importTargetId,
  type Node,
  type ProviderNode,
  type ResourceNode,
} from "./structure/node.ts";
export { referencesOf } from "./structure/node_references.ts";
export { keyOf, referenceTargets } from "./structure/reference_target.ts";
export { awaitedInstance, writtenKey } from "./structure/self_references.ts";
export {
  findProviderNode,
  moduleNode,
  resourceNode,
  storedProviderNode,
  type Structure,
  structureOf,
  structureWithCycles,
} from "./structure/structure.ts";
export type { TestHooks } from "./test_hooks.ts";
export type { TimedStep, Timeline } from "./timeline.ts";
export type { PermitRequest } from "./walk/permits.ts";
export { validate } from "./validate.ts";
export { checkResults, conditionCount, logBlock, logInstance } from "./walk/check_log.ts";
export { connect, connectBinding, type ProviderConnection } from "./walk/connection.ts";
export { messageText } from "./walk/conditions.ts";
export { converted } from "./walk/converted.ts";
export {
  checkPostconditions,
  checkPreconditions,
  expandResource,
  handleOf,
  type Instance,
  instanceAddress,
  instanceConfig,
  instanceOf,
  publish,
  reported,
  type ResourceHandle,
  stepOf,
  storedHandle,
} from "./walk/instance.ts";
export { addressIn, createModuleInstance, findModule, type ModuleInstance } from "./walk/module_instance.ts";
export { evaluateNode } from "./walk/named_values.ts";
export { readObject, visibleObject } from "./walk/read_object.ts";
export { Reads } from "./walk/reads.ts";
export { accept, blankedFailure, errorAbout, errorsIn, failAbout, providerFault } from "./walk/replies.ts";
export { ask, createRetrier } from "./walk/retrying.ts";
export { mayBeRouted, routed, type RoutedConnection } from "./walk/routing.ts";
export { type EvalContext, evaluateAt, inScope } from "./walk/scope.ts";
export { writeOnlyTexts } from "./walk/secrets.ts";
export { validateConfig } from "./walk/validation.ts";
export {
  attempt,
  endWalk,
  forAll,
  startWalk,
  throwIfAborted,
  type Walk,
  warn,
  withPermit,
} from "./walk/walk.ts";
export { type ImportRequest, importRequests } from "./walk/import_block.ts";
export { readDataSource } from "./walk/data_source.ts";
export { openEphemeral } from "./walk/ephemeral.ts";
export { isProtected } from "./walk/conditions.ts";
