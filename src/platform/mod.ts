export { type Child, type ChildOptions, childOutput, startChild } from "./child.ts";
export { type CommandLine, shellCommand } from "./command_line.ts";
export { ifPossible, within } from "./best_effort.ts";
export { childIsPrompting } from "./terminal.ts";
