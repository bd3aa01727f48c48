/** Asks a provider to plan one object, and checks its answer. */
import { DiagnosticError } from "../diagnostics/mod.ts";
import {
  keepUnknownBlocks,
  normalizeLegacyObject,
  planProblems,
  proposedNew,
  type Provider,
  type RemoteObject,
} from "../providers/mod.ts";
import {
  formatPath,
  identical,
  impliedType,
  isWhollyKnown,
  nullValue,
  type Path,
  pathsWithMark,
  SENSITIVE,
  unmarkDeep,
  type Value,
  valueAtPath,
  withoutWriteOnly,
  writeOnlyPaths,
} from "../values/mod.ts";
import { ignoredPaths, ignoreInConfig, keepIgnored, sensitiveAfterIgnoring } from "./ignore_changes.ts";
import { visibleValue } from "./stored_object.ts";
import { affectsOtherResources } from "./structure/readers.ts";
import type { Instance, ResourceHandle } from "./walk/instance.ts";
import { providerFault } from "./walk/replies.ts";
import { ask } from "./walk/retrying.ts";
import type { Walk } from "./walk/walk.ts";

/** A provider's plan for one object under one configuration. */
export interface ProviderPlan {
  /** Its value is marked where it is sensitive. */
  readonly planned: RemoteObject;
  /** The attributes that change and cannot be updated. */
  readonly replacePaths: readonly Path[];
  /** The provider process that made this plan, and the marked configuration that it was given. */
  readonly provider: Provider;
  readonly config: Value;
}

export function noObject(handle: Pick<ResourceHandle, "block">): RemoteObject {
  return { value: nullValue(impliedType(handle.block)) };
}

/** Whether two values are certainly the same, marks aside. */
export function unchanged(before: Value, after: Value): boolean {
  return identical(before, after) && isWhollyKnown(after);
}

export function sameSensitivity(before: Value, after: Value): boolean {
  const spell = (value: Value): string =>
    JSON.stringify(pathsWithMark(value, SENSITIVE).map(formatPath).sort());
  return spell(before) === spell(after);
}

/**
 * Keeps the paths whose values really change. Providers list every attribute that forces a replacement,
 * changed or not.
 */
function changedPaths(
  paths: readonly Path[],
  prior: Value,
  planned: Value,
  writeOnly: readonly Path[],
): Path[] {
  const neverStored = new Set(writeOnly.map(formatPath));
  const changed = new Map<string, Path>();
  for (const path of paths) {
    const [before, after] = [valueAtPath(prior, path), valueAtPath(planned, path)];
    const absent = (value?: Value): boolean => value === undefined || value.kind === "null";
    const same = (absent(before) && absent(after)) || (before && after && unchanged(before, after));
    if (!same || neverStored.has(formatPath(path))) changed.set(formatPath(path), path);
  }
  return [...changed.values()];
}

/**
 * Asks the provider to plan the change of `prior`, which is null for a new object. Throws if the plan breaks
 * the protocol's rules.
 */
export async function planWithProvider(
  walk: Walk,
  instance: Instance,
  handle: ResourceHandle,
  prior: RemoteObject,
  config: Value,
): Promise<ProviderPlan> {
  const { block, connection, meta, address: { type } } = handle;
  const [before, configured] = [unmarkDeep(prior.value), unmarkDeep(config)];
  const ignored = ignoredPaths(instance.node.resource.ignoreChanges, block, configured);
  const wanted = ignoreInConfig(ignored, block, before, configured);
  const proposed = proposedNew(block, before, wanted);
  const request = { type, prior: { ...prior, value: before }, proposed, config: wanted, meta };
  const reply = await ask(walk, handle, (provider) => provider.plan(request), config, prior.value);

  let after = reply.planned.value;
  const problems = after.kind === "null" || after.kind === "unknown"
    ? ["the planned object is absent"]
    : reply.legacy
    ? []
    : planProblems(block, before, wanted, after);
  if (problems.length > 0) {
    throw new DiagnosticError([providerFault(handle, "Provider produced invalid plan", problems)]);
  }
  if (reply.legacy) {
    // The legacy SDK may plan a change to an argument even though it was shown no difference.
    after = keepIgnored(ignored, before, normalizeLegacyObject(block, after));
    if (!isWhollyKnown(wanted)) {
      const isNeeded = (name: string): boolean => affectsOtherResources(walk.structure, instance.node, name);
      after = keepUnknownBlocks(block, { prior: before, config: wanted, planned: after }, isNeeded);
    }
  }
  after = withoutWriteOnly(block, after);

  const replacePaths = before.kind === "null" || reply.requiresReplace.length === 0
    ? []
    : changedPaths(reply.requiresReplace, before, after, writeOnlyPaths(block, wanted));
  const value = visibleValue(block, after, sensitiveAfterIgnoring(ignored, prior.value, config, after));
  return {
    planned: { ...reply.planned, value },
    replacePaths,
    provider: await connection.provider(),
    config,
  };
}

/** Lets a provider that plans its destroys refuse this one. Returns the private data for the apply. */
export async function planDestroy(
  walk: Walk,
  handle: ResourceHandle,
  object: RemoteObject,
): Promise<Uint8Array | undefined> {
  if (!handle.connection.schema.plansDestroy) return object.private;
  const none = noObject(handle).value;
  const prior = { ...object, value: unmarkDeep(object.value) };
  const request = { type: handle.address.type, prior, proposed: none, config: none, meta: handle.meta };
  const { planned } = await ask(walk, handle, (provider) => provider.plan(request), object.value);
  if (planned.value.kind === "null") return planned.private;
  const problem = "it was asked to plan a destroy, and planned to keep the object";
  throw new DiagnosticError([providerFault(handle, "Provider produced invalid plan", [problem])]);
}
