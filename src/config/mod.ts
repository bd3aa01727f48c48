/**
 * Reads a tree of modules into typed data. `loading/` finds and parses the files, `blocks/` reads each kind of
 * block, and `rules/` checks what involves several blocks or modules.
 */
export { duplicate, onlyBlock, overrideBody } from "./blocks/bodies.ts";
export { constantValue } from "./blocks/constants.ts";
export { FILE_SCHEMA } from "./blocks/declarations.ts";
export { type EarlyOptions, earlyScope } from "./loading/early_scope.ts";
export {
  configFileNames,
  type ConfigReader,
  diskReader,
  isOverrideFile,
  parseByName,
  readerWithFile,
  snapshotReader,
} from "./loading/files.ts";
export { LANGUAGE_VERSION, OPENTOFU_LANGUAGE_VERSION } from "./rules/language_version.ts";
export * from "./loading/load.ts";
export type * from "./model.ts";
export { isLocalSource } from "./loading/module_source.ts";
export { providerKey } from "./blocks/references.ts";
export { loadRunSettings, type ParallelismLimit } from "./run_settings.ts";
export * from "./tree.ts";
export * from "./variable_values.ts";
export * from "./version.ts";
export {
  checkDuplicateImports,
  checkRemoved,
  deprecationIn,
  silencesDeprecations,
} from "./rules/tree_rules.ts";
