import { type BucketSettings, bucketSettings } from "../../storage/s3/mod.ts";
import type { Arguments } from "../../values/mod.ts";

/** Where the states are, and how they are locked. */
export interface S3Settings {
  readonly bucket: BucketSettings;
  readonly key: string;
  readonly workspacePrefix: string;
  readonly table: string | undefined;
  readonly useLockfile: boolean;
  readonly stateTags: Readonly<Record<string, string>>;
  readonly lockTags: Readonly<Record<string, string>>;
}

export const DEFAULT_WORKSPACE_PREFIX: string = "env:";
const MAX_TAGS = 10;

function requireKeyShape(given: Arguments, name: string, key: string): string {
  if (!/^\/|\/$|\/\//.test(key)) return key;
  return given.refuse(`"${name}" is "${key}". It must not begin or end with "/", nor hold "//".`);
}

function tags(given: Arguments, name: string): Record<string, string> {
  const found = given.tags(name);
  if (Object.keys(found).length <= MAX_TAGS) return found;
  return given.refuse(`"${name}" has more than the ${MAX_TAGS} tags that S3 allows on an object.`);
}

export function s3Settings(given: Arguments): S3Settings {
  const required = (name: string): string => given.text(name) ?? given.refuse(`"${name}" must not be empty.`);
  const prefix = given.literal("workspace_key_prefix") ?? DEFAULT_WORKSPACE_PREFIX;
  return {
    bucket: bucketSettings(given, required("bucket")),
    key: requireKeyShape(given, "key", required("key")),
    workspacePrefix: requireKeyShape(given, "workspace_key_prefix", prefix),
    table: given.text("dynamodb_table"),
    useLockfile: given.flag("use_lockfile"),
    stateTags: tags(given, "state_tags"),
    lockTags: tags(given, "lock_tags"),
  };
}
