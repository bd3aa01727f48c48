/**
 * Does the part of planning an instance that reaches no cloud while the instance waits for its slot. A slot is
 * then held only for the read and the plan, and holdfast and the provider work at the same time, not in turns.
 */
import { createLimiter } from "../graph/mod.ts";
import type { RemoteObject } from "../providers/mod.ts";
import {
  checkPreconditions,
  handleOf,
  type Instance,
  instanceConfig,
  Reads,
  type ResourceHandle,
  validateConfig,
} from "../runtime/mod.ts";
import { getObject, type StoredObject } from "../state/mod.ts";
import type { Value } from "../values/mod.ts";
import type { Planning } from "./planning.ts";
import { hasCurrentSchema, upgradeObject } from "./refresh.ts";

/**
 * The inputs of one instance's plan. Each is made once, by whoever asks first, and a failure is kept too. So the
 * plan meets its errors in the same order with a head start and without.
 */
export interface InstanceInputs {
  handle(): Promise<ResourceHandle>;
  /** The instance's stored object, as the provider's current schema has it. */
  upgraded(stored: StoredObject): Promise<RemoteObject>;
  /** The configuration, once the preconditions hold and the provider has accepted it. */
  config(): Promise<Value>;
  /** What `config` read. */
  readonly reads: Reads;
}

/** Runs `plan`, which waits for a slot, and meanwhile makes its inputs. */
export type HeadStart = (
  instance: Instance,
  plan: (inputs: InstanceInputs) => Promise<void>,
) => Promise<void>;

/** How many waiting instances have a head start. Their inputs take memory until they are planned. */
const MAX_AHEAD = 100;

function inputsOf(planning: Planning, instance: Instance): InstanceInputs {
  const { walk } = planning;
  let handle: Promise<ResourceHandle> | undefined;
  let upgraded: Promise<RemoteObject> | undefined;
  let config: Promise<Value> | undefined;
  async function validated(): Promise<Value> {
    await checkPreconditions(walk, instance);
    const value = await instanceConfig(walk, instance, inputs.reads);
    await validateConfig(walk, await inputs.handle(), value);
    return value;
  }
  const inputs: InstanceInputs = {
    handle: () => handle ??= handleOf(walk, instance),
    upgraded: (stored) => upgraded ??= inputs.handle().then((own) => upgradeObject(planning, own, stored)),
    config: () => config ??= validated(),
    reads: new Reads(),
  };
  return inputs;
}

async function makeInputs(planning: Planning, { address }: Instance, inputs: InstanceInputs): Promise<void> {
  const handle = await inputs.handle();
  const stored = getObject(planning.state, address);
  // A provider may ask its cloud in order to convert an object of an older schema.
  if (stored !== undefined && hasCurrentSchema(planning, handle, stored)) await inputs.upgraded(stored);
  await inputs.config();
}

export function createHeadStart(planning: Planning): HeadStart {
  const { engine: { parallelism, abort }, queueFor } = planning.walk;
  const limiter = createLimiter(parallelism + MAX_AHEAD);
  return async (instance, plan) => {
    const inputs = inputsOf(planning, instance);
    const { address, node } = instance;
    const step = { address, provider: node.binding.node.address, action: "plan" } as const;
    // These two settings are how users protect a provider that cannot take several calls at once.
    if (parallelism === 1 || queueFor({ step }).isLimited) return await plan(inputs);
    const planned = plan(inputs);
    let making: Promise<unknown> | undefined;
    let isOver = false;
    void limiter(async () => {
      if (isOver || abort.graceful.aborted) return;
      // The plan reports the failure of an input when it asks for that input.
      making = makeInputs(planning, instance, inputs).catch(() => {});
      await Promise.allSettled([planned, making]);
    });
    try {
      await planned;
    } finally {
      isOver = true;
      await making;
    }
  };
}
