/** The resource attributes that may have led to a plan's changes, found by following references. */
import {
  formatInstance,
  formatLocalResource,
  formatModule,
  type InstanceKey,
  type ModuleAddress,
  parseModule,
  type ResourceAddress,
} from "../../addresses/mod.ts";
import { type Config, descend } from "../../config/mod.ts";
import { collect } from "../../diagnostics/mod.ts";
import { type Expression, type Traversal, traversalsOf, type TraversalStep } from "../../hcl/mod.ts";
import { bodyLayoutOf, layoutTraversals, parseReference } from "../../lang/mod.ts";
import type { ShownPlan } from "../../operations/mod.ts";
import { asSafeInteger, type Json } from "../../values/mod.ts";
import { byName, pathJson } from "./value.ts";

interface Search {
  readonly shown: ShownPlan;
  /** The references that are yet to be followed, each with the module that it stands in. */
  readonly queue: (readonly [ModuleAddress, Traversal])[];
  readonly followed: Set<string>;
  readonly found: Map<string, Json>;
}

function configAt({ shown }: Search, module: ModuleAddress): Config | undefined {
  return descend(shown.config, module.map(({ name }) => name));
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

/** Follows one argument of a resource, or without a name all of them. */
function followResource(search: Search, address: ResourceAddress, argument?: string): void {
  const local = formatLocalResource(address);
  follow(search, address.module, `${local} ${argument ?? ""}`, () => {
    const resource = configAt(search, address.module)?.module.resources.get(local);
    const schema = resource && search.shown.schemas(resource.provider, resource.mode, resource.type);
    if (!resource || !schema) return [];
    const traversals = layoutTraversals(bodyLayoutOf(resource.body, schema.block), argument);
    const iterates = argument === undefined ||
      traversals.some(({ root }) => root === "each" || root === "count");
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
        () => inExpressions(call.inputs.get(reference.name), call.repetition?.expression),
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
      const entry = { resource: formatInstance(address), attribute: pathJson(rest) };
      search.found.set(JSON.stringify(entry), entry);
      return followResource(search, address, nameIn(rest));
    }
  }
}

export function relevantAttributesJson(shown: ShownPlan): Json[] {
  const search: Search = { shown, queue: [], followed: new Set(), found: new Map() };
  const { changes, outputs, moduleKeys, targets } = shown.plan;
  for (const { address, action } of changes) if (action !== "no-op") followResource(search, address);
  for (const { name, action } of outputs) if (action !== "no-op") followOutputs(search, [], name);
  // No state holds the outputs of child modules, so Terraform and OpenTofu count them as new, unless -target
  // drops them.
  for (const [call, keys] of targets.length === 0 ? moduleKeys : []) {
    const path = parseModule(call) ?? [];
    for (const key of keys) {
      followOutputs(
        search,
        path.map((step) => step === path.at(-1) ? { ...step, key } : step),
      );
    }
  }
  for (const [module, traversal] of search.queue) visit(search, module, traversal);
  return byName(search.found).map(([, entry]) => entry);
}
