export * from "./busy_files.ts";
export * from "./environment.ts";
export * from "./paths.ts";
export * from "./special_files.ts";
