import { formatConfigResource, formatInstance, type InstanceAddress } from "../addresses/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import {
  attempt,
  encodeObject,
  endWalk,
  type Engine,
  expandResource,
  findModule,
  handleOf,
  instanceOf,
  outputChange,
  resourceNode,
  startWalk,
} from "../runtime/mod.ts";
import {
  applyChange,
  cloneState,
  getObject,
  type ObjectChange,
  type State,
  type StateChange,
} from "../state/mod.ts";
import { identical, type Value } from "../values/mod.ts";
import { importObject } from "./imports.ts";
import { outputsOver } from "./inspection.ts";
import { evaluateOnly } from "./plan_walk.ts";

export interface ImportOptions {
  readonly state: State;
  readonly variables: ReadonlyMap<string, Value>;
  readonly address: InstanceAddress;
  readonly id: string;
}

async function fetchObject(
  engine: Engine,
  { state, variables, address, id }: ImportOptions,
): Promise<ObjectChange> {
  const name = formatInstance(address);
  const undeclared = (): never =>
    fail(
      "Import target is not declared",
      `The configuration has no ${name}. Write its resource block first.`,
    );
  if (address.mode !== "managed") fail("Invalid import address", `${name} is not a managed resource.`);
  if (getObject(state, address) !== undefined) {
    fail(
      "Resource already managed",
      `The state has an object for ${name}. To import another, first forget it with holdfast state rm.`,
    );
  }
  const walk = await startWalk(engine, { phase: "plan", variables, observing: true });
  const node = resourceNode(walk.structure, formatConfigResource(address)) ?? undeclared();
  await evaluateOnly(walk, state, walk.structure.graph.get(node) ?? []);

  let change: ObjectChange | undefined;
  await attempt(walk, async () => {
    if (walk.errors.size > 0) return;
    const module = findModule(walk.root, address.module) ?? undeclared();
    const { iterations } = (await expandResource(walk, node, module)).expansion;
    // While the repetition is unknown, any key may turn out to be one of its instances.
    const iteration = iterations === undefined
      ? { key: address.key }
      : iterations.get(address.key) ?? undeclared();
    const handle = await handleOf(walk, instanceOf(node, module, iteration));
    const prior = await importObject(walk, handle, { address, by: { id } });
    const object = encodeObject(handle.schema, prior.object, {
      ...prior,
      skipDestroy: node.resource.skipDestroy,
    });
    change = { kind: "object", address, provider: handle.connection.address, object };
  });
  await endWalk(walk);
  return change ?? undeclared();
}

/**
 * The changes that store the outputs which `imported` affects, or which the state lacks. Any other output stays,
 * since the configuration may be ahead of the objects that it reads.
 */
async function affectedOutputs(
  engine: Engine,
  { state, variables }: ImportOptions,
  imported: ObjectChange,
): Promise<StateChange[]> {
  const next = cloneState(state);
  applyChange(next, imported);
  const before = await outputsOver(engine, variables, state);
  return [...await outputsOver(engine, variables, next)].flatMap(([name, value]) => {
    const old = state.outputs.has(name) ? before.get(name) : undefined;
    return old !== undefined && identical(old, value) ? [] : outputChange(name, value);
  });
}

/** The changes that the `import` command stores: one object, and outputs. It refreshes and plans nothing else. */
export async function importInstance(engine: Engine, options: ImportOptions): Promise<StateChange[]> {
  const imported = await fetchObject(engine, options);
  return [imported, ...await affectedOutputs(engine, options, imported)];
}
