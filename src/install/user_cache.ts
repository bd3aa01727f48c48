import { join } from "node:path";
import { IS_WINDOWS } from "../platform/mod.ts";

/**
 * The user's cache folder, for data that is slow to compute and safe to lose. Undefined for a user without a home
 * folder. It may not exist or be writable, and callers must then work without it.
 */
export function userCacheDir(): string | undefined {
  const below = (variable: string, ...names: string[]): string | undefined => {
    const base = Deno.env.get(variable);
    return base ? join(base, ...names) : undefined;
  };
  const chosen = below("HOLDFAST_CACHE_DIR");
  if (chosen !== undefined) return chosen;
  if (IS_WINDOWS) return below("LOCALAPPDATA", "holdfast", "cache");
  if (Deno.build.os === "darwin") return below("HOME", "Library", "Caches", "holdfast");
  return below("XDG_CACHE_HOME", "holdfast") ?? below("HOME", ".cache", "holdfast");
}
