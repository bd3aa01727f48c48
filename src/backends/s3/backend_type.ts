import { type Environment, processEnvironment } from "../../platform/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { BackendFolders, BackendType, Workspaces } from "../backend.ts";
import { REMOTE_TIMING } from "../remote/timing.ts";
import { s3Schema } from "./schema.ts";
import type { S3Timing } from "./workspaces.ts";

export interface S3Options {
  readonly timing?: Partial<S3Timing>;
  /** By default that of the process. */
  readonly env?: Environment;
}

/** The SDK is loaded only when a backend is opened. */
export function s3BackendType(options: S3Options = {}): BackendType {
  const timing = { ...REMOTE_TIMING, digestPauseMs: 2000, digestTimeoutMs: 10_000, ...options.timing };
  return {
    schema: s3Schema(),
    async open(config: Value, folders: BackendFolders): Promise<Workspaces> {
      const { s3Workspaces } = await import("./workspaces.ts");
      return await s3Workspaces(config, folders, options.env ?? processEnvironment(), timing);
    },
  };
}
