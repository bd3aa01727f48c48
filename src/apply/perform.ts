/** Runs one task of the apply's graph. */
import { formatInstance, formatLocalResource, formatModule, type ModuleAddress } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import {
  addressIn,
  checkPostconditions,
  checkPreconditions,
  decodeObject,
  evaluateNode,
  expandResource,
  failAbout,
  findModule,
  forAll,
  handleOf,
  type Instance,
  instanceConfig,
  instanceOf,
  type ModuleInstance,
  type Node,
  openEphemeral,
  outputChange,
  publish,
  readDataSource,
  type ResourceNode,
  withPermit,
} from "../runtime/mod.ts";
import { getObject } from "../state/mod.ts";
import { isWhollyKnown } from "../values/mod.ts";
import { writes } from "./apply_graph.ts";
import { deleteObject } from "./delete_object.ts";
import type { ApplyContext } from "./context.ts";
import type { Task } from "./task.ts";
import { writeObject } from "./write_object.ts";

function mismatch(name: string): never {
  return fail(
    "Plan does not match the configuration",
    `The instances of ${name} are not the planned ones. A count or for_each gave another value than it did ` +
      "while planning, perhaps from a file that has changed since. Plan again.",
  );
}

function moduleAt(context: ApplyContext, address: ModuleAddress): ModuleInstance {
  return findModule(context.walk.root, address) ?? mismatch(formatModule(address));
}

async function performNode(context: ApplyContext, node: Node, module: ModuleInstance): Promise<void> {
  await evaluateNode(context.walk, node, module);
  if (node.kind === "output") {
    const { name } = node.output;
    // The output keeps its planned value, because the changes that were approved downstream rest on it, and a
    // legacy provider may return "" for a planned null.
    const planned = context.plan.knownOutputs.get(addressIn(module, `output.${name}`));
    if (planned !== undefined) module.outputs.set(name, planned);
    const value = module.outputs.get(name);
    if (module.parent === undefined && value !== undefined) context.note(outputChange(name, value));
  }
  if (node.kind === "call" && context.plan.mode === "normal") {
    const name = addressIn(module, `module.${node.call.name}`);
    const planned = context.plan.moduleKeys.get(name) ?? [];
    const members = module.calls.get(node.call.name)?.members;
    if (members?.size !== planned.length || !planned.every((key) => members.has(key))) mismatch(name);
  }
}

/** An instance that the apply leaves alone keeps its value, but its conditions are checked with what is known now. */
async function keepInstance(context: ApplyContext, instance: Instance): Promise<void> {
  const { walk, plan } = context;
  if (instance.address.mode === "ephemeral") {
    const step = {
      address: instance.address,
      provider: instance.node.binding.node.address,
      action: "open",
    } as const;
    // It is opened only for the steps that wait for it, so it goes before them all.
    return await withPermit(walk, () => openEphemeral(walk, instance), { step, priority: Infinity });
  }
  const change = context.changes.get(instance.name);
  if (change !== undefined && writes(change)) return;
  const stored = getObject(plan.priorState, instance.address);
  if (stored === undefined) return;
  const value = change?.before ?? decodeObject(instance.node.schema, stored);
  publish(instance, value);
  if (plan.mode !== "normal" || (change === undefined && instance.address.mode === "managed")) return;
  await checkPreconditions(walk, instance);
  await checkPostconditions(walk, instance, value);
}

async function expandTask(context: ApplyContext, node: ResourceNode, module: ModuleInstance): Promise<void> {
  const { expansion } = await expandResource(context.walk, node, module);
  await forAll(
    context.walk,
    expansion.iterations?.values() ?? [],
    (each) => keepInstance(context, instanceOf(node, module, each)),
  );
}

async function readTask(context: ApplyContext, instance: Instance): Promise<void> {
  const { walk } = context;
  await checkPreconditions(walk, instance);
  const config = await instanceConfig(walk, instance);
  if (!isWhollyKnown(config)) {
    failAbout(
      instance,
      "Configuration contains unknown value",
      "Its arguments depend on objects that this run does not create.",
    );
  }
  await readDataSource(
    walk,
    instance,
    await handleOf(walk, instance),
    config,
    (change) => context.note([change]),
  );
}

async function writeTask(context: ApplyContext, task: Task & { kind: "write" }): Promise<void> {
  const { node, change } = task;
  const module = moduleAt(context, change.address.module);
  const { iterations } = module.resources.get(formatLocalResource(node.resource))?.expansion ?? {};
  const instance = instanceOf(
    node,
    module,
    iterations?.get(change.address.key) ?? mismatch(formatInstance(change.address)),
  );
  if (change.action !== "read") return await writeObject(context, instance, task);
  await context.limiterFor(task)(async () => {
    await readTask(context, instance);
    return { stored: Promise.resolve(), errors: [] };
  });
}

export async function perform(context: ApplyContext, task: Task): Promise<void> {
  switch (task.kind) {
    case "node":
      return await performNode(context, task.node, moduleAt(context, task.module));
    case "expand":
      return await expandTask(context, task.node, moduleAt(context, task.module));
    case "write":
      return await writeTask(context, task);
    case "delete":
      return await deleteObject(context, task);
    case "forget": {
      const { action, address, provider } = task.change;
      const deposed = task.change.deposed ?? context.deposedKeys.get(task.change);
      // After a replacement the current object is the new one, which must stay.
      if (action !== "forget" && deposed === undefined) return;
      await context.store({
        kind: "changes",
        changes: [{ kind: "object", address, deposed, provider, object: null }],
      });
      context.counts.forgotten++;
      return;
    }
    case "barrier":
      return;
  }
}
