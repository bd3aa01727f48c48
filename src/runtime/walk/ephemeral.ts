import { MAX_DELAY_MS } from "../../abort/mod.ts";
import type { EphemeralLease, Provider } from "../../providers/mod.ts";
import {
  EPHEMERAL,
  impliedType,
  isWhollyKnown,
  pathsWithMark,
  SENSITIVE,
  unknownValue,
  withMarks,
} from "../../values/mod.ts";
import { visibleValue } from "../stored_object.ts";
import {
  checkPostconditions,
  checkPreconditions,
  handleOf,
  type Instance,
  instanceConfig,
  publish,
  reported,
  type ResourceHandle,
  stepOf,
} from "./instance.ts";
import { accept } from "./replies.ts";
import { validateConfig } from "./validation.ts";
import { attempt, type Walk } from "./walk.ts";

/**
 * Renews an ephemeral resource at the times that its provider asks for, and closes it at the end of the walk.
 */
function keepOpen(walk: Walk, handle: ResourceHandle, provider: Provider, first: EphemeralLease): void {
  const { type } = handle.address;
  let lease = first;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let renewing: Promise<unknown> = Promise.resolve();

  async function renew(): Promise<void> {
    const renewed = accept(walk, handle, await provider.renewEphemeral(type, lease));
    lease = { private: renewed.private ?? lease.private, renewAtMs: renewed.renewAtMs };
    planRenewal();
  }

  function planRenewal(): void {
    if (lease.renewAtMs === undefined) return;
    const delayMs = Math.min(Math.max(lease.renewAtMs - Date.now(), 0), MAX_DELAY_MS);
    timer = setTimeout(() => renewing = attempt(walk, renew), delayMs);
  }

  planRenewal();
  walk.cleanup.defer(async () => {
    await renewing;
    clearTimeout(timer);
    await attempt(walk, () =>
      reported(walk, stepOf(handle, "close"), async () => {
        accept(walk, handle, await provider.closeEphemeral(type, lease));
        return {};
      }));
  });
}

/** Opens an ephemeral resource for the rest of the walk. With unknown arguments it stays closed and unknown. */
export async function openEphemeral(walk: Walk, instance: Instance): Promise<void> {
  await checkPreconditions(walk, instance);
  const config = await instanceConfig(walk, instance);
  if (!isWhollyKnown(config)) {
    return publish(instance, withMarks(unknownValue(impliedType(instance.block)), EPHEMERAL));
  }
  const handle = await handleOf(walk, instance);
  await validateConfig(walk, handle, config);
  const provider = await handle.connection.provider();
  const { value } = await reported(walk, stepOf(instance, "open"), async () => {
    const reply = accept(walk, instance, await provider.openEphemeral(instance.address.type, config), config);
    keepOpen(walk, handle, provider, reply);
    return {
      value: withMarks(
        visibleValue(instance.block, reply.value, pathsWithMark(config, SENSITIVE)),
        EPHEMERAL,
      ),
    };
  });
  publish(instance, value);
  await checkPostconditions(walk, instance, value);
}
