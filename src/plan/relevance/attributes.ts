/**
 * The resource attributes that may have led to a plan's changes, found by following references. The search
 * stops and overshoots where that of Terraform does, since programs compare the two lists.
 */
import {
  formatInstance,
  formatLocalResource,
  formatModule,
  type InstanceKey,
  type ModuleAddress,
  parseModule,
  type ResourceAddress,
} from "../../addresses/mod.ts";
import { type Config, descend, type Resource } from "../../config/mod.ts";
import { collect } from "../../diagnostics/mod.ts";
import { type Expression, type Traversal, traversalsOf, type TraversalStep } from "../../hcl/mod.ts";
import { type BodyLayout, bodyLayoutOf, layoutTraversals, parseReference } from "../../lang/mod.ts";
import type { Schemas } from "../../runtime/mod.ts";
import {
  asSafeInteger,
  type BlockSchema,
  formatPath,
  isSingle,
  type Path,
  stepKey,
} from "../../values/mod.ts";
import type { Plan } from "../model.ts";

export interface PlanInContext {
  readonly plan: Plan;
  readonly config: Config;
  readonly schemas: Schemas;
}

export interface RelevantAttribute {
  /** The address as the reference gives it, so without a key if that is computed. */
  readonly resource: string;
  readonly path: Path;
}

interface Search extends PlanInContext {
  /** The references that are yet to be followed, each with the module that it stands in. */
  readonly queue: (readonly [ModuleAddress, Traversal])[];
  readonly followed: Set<string>;
  readonly found: Map<string, RelevantAttribute>;
}

function configAt({ config }: Search, module: ModuleAddress): Config | undefined {
  return descend(config, module.map(({ name }) => name));
}

/** Queues the traversals of what is called `name` in `module`, the first time only. */
function follow(search: Search, module: ModuleAddress, name: string, find: () => readonly Traversal[]): void {
  const id = `${formatModule(module)} ${name}`;
  if (search.followed.has(id)) return;
  search.followed.add(id);
  for (const traversal of find()) search.queue.push([module, traversal]);
}

function inExpressions(...expressions: (Expression | undefined)[]): Traversal[] {
  return expressions.flatMap((expression) => expression ? traversalsOf(expression) : []);
}

function splitKey(steps: readonly TraversalStep[]): { key: InstanceKey; rest: readonly TraversalStep[] } {
  const [first] = steps;
  if (first?.kind !== "index") return { key: undefined, rest: steps };
  const { key } = first;
  return {
    key: key.kind === "string" ? key.value : key.kind === "number" ? asSafeInteger(key.value) : undefined,
    rest: steps.slice(1),
  };
}

function nameIn([first]: readonly TraversalStep[]): string | undefined {
  return first?.kind === "attribute" ? first.name : undefined;
}

/** The references in the part of a body that `path` leads to. */
function traversalsAt(layout: BodyLayout, [step, ...rest]: Path): Traversal[] {
  const name = step && stepKey(step);
  const nesting = name === undefined ? undefined : layout.schema.blocks.get(name)?.nesting;
  if (nesting === undefined) return layoutTraversals(layout, name);
  if (isSingle(nesting)) {
    return (layout.blocks.get(name!) ?? []).flatMap(({ content }) => traversalsAt(content, rest));
  }
  // All the blocks of a type stand for the whole body around them, and one of them for nothing.
  return rest.length === 0 ? layoutTraversals(layout) : [];
}

/** Cuts a path off after an attribute that has no declared type. */
function typedPart(path: Path, schema: BlockSchema | undefined): Path {
  const name = path[0] && stepKey(path[0]);
  return name !== undefined && schema?.attributes.get(name)?.type.kind === "dynamic"
    ? path.slice(0, 1)
    : path;
}

function declarationOf(
  search: Search,
  address: ResourceAddress,
): { resource?: Resource; block?: BlockSchema } {
  const resource = configAt(search, address.module)?.module.resources.get(formatLocalResource(address));
  const schema = resource && search.schemas(resource.provider, resource.mode, resource.type);
  return { resource, block: schema?.extension?.with ?? schema?.block };
}

function followResource(search: Search, address: ResourceAddress, path: Path): void {
  follow(search, address.module, `${formatLocalResource(address)} ${formatPath(path)}`, () => {
    const { resource, block } = declarationOf(search, address);
    if (!resource || !block) return [];
    const traversals = traversalsAt(bodyLayoutOf(resource.body, block), path);
    const iterates = traversals.some(({ root }) => root === "each" || root === "count");
    return iterates ? [...traversals, ...inExpressions(resource.repetition?.expression)] : traversals;
  });
}

function followOutputs(search: Search, module: ModuleAddress, only?: string): void {
  for (const { name, expression } of configAt(search, module)?.module.outputs.values() ?? []) {
    if (only === undefined || only === name) {
      follow(search, module, `output.${name}`, () => traversalsOf(expression));
    }
  }
}

function visit(search: Search, module: ModuleAddress, traversal: Traversal): void {
  const reference = collect([], () => parseReference(traversal));
  const config = configAt(search, module);
  if (reference === undefined || config === undefined) return;
  const { key, rest } = splitKey(reference.rest);
  switch (reference.kind) {
    case "variable": {
      const { call } = config;
      if (call === undefined) return;
      return follow(
        search,
        module.slice(0, -1),
        `module.${call.name} ${reference.name}`,
        () => inExpressions(call.inputs.get(reference.name)),
      );
    }
    case "local":
      return follow(
        search,
        module,
        `local.${reference.name}`,
        () => inExpressions(config.module.locals.get(reference.name)?.expression),
      );
    case "module":
      return followOutputs(search, [...module, { name: reference.name, key }], nameIn(rest));
    case "resource": {
      const address = { module, mode: reference.mode, type: reference.type, name: reference.name, key };
      const resource = formatInstance(address);
      const path = typedPart(rest, declarationOf(search, address).block);
      search.found.set(`${resource} ${formatPath(path)}`, { resource, path });
      return followResource(search, address, path);
    }
  }
}

/**
 * No state holds the outputs of child modules, so Terraform and OpenTofu count each as new, unless it is null
 * or `-target` drops it.
 */
function followChildOutputs(search: Search): void {
  const { moduleKeys, knownOutputs, targets } = search.plan;
  for (const [call, keys] of targets.length === 0 ? moduleKeys : []) {
    const path = parseModule(call) ?? [];
    for (const key of keys) {
      const module = path.map((step) => step === path.at(-1) ? { ...step, key } : step);
      for (const name of configAt(search, module)?.module.outputs.keys() ?? []) {
        const isNull = knownOutputs.get(`${formatModule(module)}.output.${name}`)?.kind === "null";
        if (!isNull) followOutputs(search, module, name);
      }
    }
  }
}

export function relevantAttributes(context: PlanInContext): RelevantAttribute[] {
  const search: Search = { ...context, queue: [], followed: new Set(), found: new Map() };
  const { changes, outputs } = context.plan;
  for (const { address, action } of changes) if (action !== "no-op") followResource(search, address, []);
  for (const { name, action } of outputs) if (action !== "no-op") followOutputs(search, [], name);
  followChildOutputs(search);
  for (const [module, traversal] of search.queue) visit(search, module, traversal);
  return [...search.found.keys()].sort().map((key) => search.found.get(key)!);
}
