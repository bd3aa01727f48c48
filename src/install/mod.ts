import { deferred } from "../platform/mod.ts";

export { normalConstraints } from "./constraints.ts";
export type { InitEvent } from "./event.ts";
export { type Installation, openInstallation } from "./installation.ts";
export { pinnedFolders } from "./modules/manifest.ts";
export { PLATFORM } from "./package_source.ts";
export { userCacheDir } from "./user_cache.ts";

export const getModules = deferred(() => import("./initialise.ts"), "getModules");
export const initialise = deferred(() => import("./initialise.ts"), "initialise");
