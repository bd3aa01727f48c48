/** What holdfast needs of the machine: files, processes, the environment, trusted authorities and hashing. */
export { type Child, type ChildOptions, childOutput, startChild } from "./process/child.ts";
export { type CommandLine, shellCommand, windowsProgram } from "./process/command_line.ts";
export { FailedStart } from "./process/own_console.ts";
export { ifPossible, within } from "./best_effort.ts";
export { checkpointDenoCache, userCacheDir } from "./caches.ts";
export { childIsPrompting } from "./process/terminal.ts";
export * from "./files/busy_files.ts";
export * from "./environment.ts";
export * from "./files/paths.ts";
export * from "./files/special_files.ts";
export { md5, nodeCrypto, sha256, sha256Async } from "./digests.ts";
export { IS_WINDOWS } from "./os.ts";
export { trustedAuthorities, warmUpTls } from "./trust.ts";
export {
  createAnew,
  createSynced,
  forbidsRename,
  makeFolders,
  overwrite,
  removeQuietly,
  sameBytes,
  temporaryPathOf,
  writeAtomically,
} from "./files/durable_files.ts";
export { type FileStat, type FileSystem, hasCode, type OpenFile } from "./files/file_system.ts";
export { systemFiles } from "./files/system_files.ts";
