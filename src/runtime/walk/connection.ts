/** Configures each provider when a resource first needs it, and starts it again if it crashes. */
import { formatProviderConfig, type InstanceKey, type ProviderConfigAddress } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import type { Route } from "../../gateway/mod.ts";
import type { Provider, ProviderSchema } from "../../providers/mod.ts";
import { type BlockSchema, emptyObject, isWhollyKnown, STRING, type Value } from "../../values/mod.ts";
import type { ConfigureResult } from "../provider_pool.ts";
import type { ProviderBinding, ProviderNode } from "../structure/node.ts";
import { converted } from "./converted.ts";
import { expand } from "./expansion.ts";
import { type Iteration, type ModuleInstance, ONLY_ITERATION } from "./module_instance.ts";
import { accept, type DiagnosticSubject } from "./replies.ts";
import { decodeAt, type EvalContext, evaluateAt } from "./scope.ts";
import type { Walk } from "./walk.ts";

/** A configured provider. */
export interface ProviderConnection {
  readonly address: ProviderConfigAddress;
  readonly schema: ProviderSchema;
  /** Set if the provider's API calls go through the gateway. */
  readonly route?: Route;
  /** The running provider. One that has died is started again first, unless retries are off or it keeps dying. */
  provider(): Promise<Provider>;
}

/**
 * How often one provider configuration is restarted in one walk. A step that crashes its provider on every
 * attempt uses four restarts.
 */
const MAX_RESTARTS = 12;

export function providerSubject(node: ProviderNode, schema: ProviderSchema): DiagnosticSubject {
  return { name: node.id, block: schema.provider, source: node.block };
}

/** The value of a provider block, or of the empty one that stands in for it. */
export async function providerConfig(
  walk: Walk,
  node: ProviderNode,
  context: EvalContext,
  schema: BlockSchema,
): Promise<Value> {
  const { block } = node;
  if (block !== undefined) {
    return await decodeAt(walk, context, block.body, schema);
  }
  const required = [...schema.attributes].filter(([, attribute]) => attribute.required).map(([name]) => name);
  if (required.length === 0) return emptyObject(schema);
  return fail(
    "Missing provider configuration",
    `${node.id} needs a provider block that sets ${required.join(", ")}.`,
  );
}

async function iterationOf(
  walk: Walk,
  node: ProviderNode,
  module: ModuleInstance,
  key: InstanceKey,
): Promise<Iteration> {
  const expression = node.block?.forEach;
  if (expression === undefined) return ONLY_ITERATION;
  const { iterations } = await expand(walk, module, { kind: "for_each", expression });
  const iteration = iterations?.get(key);
  if (iteration !== undefined) return iteration;
  const name = formatProviderConfig({ ...node.address, key });
  const detail = key === undefined
    ? `${name} has for_each, but the state names none of its instances for an object. ` +
      "Keep that object in the configuration and run apply -refresh-only, which stores the instance."
    : `${name} is needed, but for_each does not give that key. ` +
      "An instance of a provider must stay until its objects have been destroyed.";
  return fail("Provider instance not present", detail, expression.range);
}

async function open(
  walk: Walk,
  node: ProviderNode,
  address: ProviderConfigAddress,
): Promise<ProviderConnection> {
  const { providers } = walk.engine;
  const schema = await providers.schema(address.provider);
  if (walk.engine.test?.isMocked(address)) {
    return {
      address,
      schema,
      provider: () => providers.any(address.provider),
    };
  }
  const module = walk.modules.get(node.config)?.[0] ?? walk.root;
  const iteration = await iterationOf(walk, node, module, address.key);
  const config = await providerConfig(walk, node, { module, iteration }, schema.provider);
  // A provider that depends on a resource is never reused. The resource can change what an unchanged argument
  // means, for example by writing the file that a path names.
  const reuse = isWhollyKnown(config) && !walk.structure.dependencies.get(node)?.length;
  const accepted = (reply: ConfigureResult): ConfigureResult =>
    accept(walk, providerSubject(node, schema), reply, config);
  let current = providers.configure(address, config, reuse).then(accepted);
  let restarts = 0;
  const { route } = await current;
  return {
    address,
    schema,
    route,
    async provider(): Promise<Provider> {
      const asked = current;
      const { provider } = await asked;
      const crash = provider.crash?.();
      if (crash === undefined) return provider;
      if (current === asked) {
        if (walk.engine.retry.retries === 0 || ++restarts > MAX_RESTARTS) throw crash;
        current = providers.restart(address, config, route).then(accepted);
      }
      return (await current).provider;
    },
  };
}

/** Configures a provider when it is first needed. The walk must already have visited `node`. */
export function connect(walk: Walk, node: ProviderNode, key: InstanceKey): Promise<ProviderConnection> {
  const keyed = node.block?.forEach !== undefined;
  const address = keyed ? { ...node.address, key } : node.address;
  const name = keyed ? formatProviderConfig(address) : node.id;
  let connection = walk.connections.get(name);
  if (connection === undefined) walk.connections.set(name, connection = open(walk, node, address));
  return connection;
}

/** Connects to the provider of the resource instance in `context`. */
export async function connectBinding(
  walk: Walk,
  { node, key }: ProviderBinding,
  context: EvalContext,
): Promise<ProviderConnection> {
  if (key === undefined) return await connect(walk, node, undefined);
  let written = context;
  for (let module = context.module; key.passedTo && module.parent; module = module.parent) {
    if (module.config === key.passedTo) written = { module: module.parent, iteration: module.iteration };
  }
  const { range } = key.expression;
  const value = converted(
    await evaluateAt(walk, written, key.expression),
    STRING,
    "Invalid provider instance key",
    range,
  );
  if (value.kind !== "string" || value.marks !== 0) {
    fail("Invalid provider instance key", "The key must be a known string that is not sensitive.", range);
  }
  return await connect(walk, node, value.value);
}
