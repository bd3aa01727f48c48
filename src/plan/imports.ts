import { formatInstance, type InstanceAddress, type InstanceKey } from "../addresses/mod.ts";
import type { Import } from "../config/mod.ts";
import { fail } from "../diagnostics/mod.ts";
import type { Expression } from "../hcl/mod.ts";
import {
  ask,
  converted,
  evaluateAt,
  failAbout,
  type Handle,
  type Iteration,
  NO_BOOKKEEPING,
  ONLY_ITERATION,
  readObject,
  reported,
  stepOf,
  type Walk,
} from "../runtime/mod.ts";
import {
  deepMarks,
  isIntegral,
  isMapping,
  isSequence,
  isWhollyKnown,
  numberValue,
  numToJs,
  objectType,
  STRING,
  stringValue,
  unknownValue,
  type Value,
} from "../values/mod.ts";
import type { ImportRequest, Planning } from "./planning.ts";
import type { Prior } from "./refresh.ts";

async function plainValue(
  walk: Walk,
  iteration: Iteration,
  expression: Expression,
  what: string,
): Promise<Value> {
  const value = await evaluateAt(walk, { module: walk.root, iteration }, expression);
  const usable = walk.phase === "validate" || (isWhollyKnown(value) && deepMarks(value) === 0);
  if (value.kind !== "null" && usable) return value;
  const detail =
    `The ${what} of an import must be known while planning, and not null, sensitive or ephemeral.`;
  return fail(`Invalid import ${what}`, detail, expression.range);
}

async function iterationsOf(walk: Walk, { forEach }: Import): Promise<Iteration[]> {
  if (forEach === undefined) return [ONLY_ITERATION];
  const value = await evaluateAt(walk, { module: walk.root }, forEach);
  if (walk.phase === "validate" && (value.marks !== 0 || !isWhollyKnown(value))) {
    return [{ key: undefined, eachKey: unknownValue(), eachValue: unknownValue() }];
  }
  if (value.marks === 0 && isMapping(value)) {
    return [...value.entries].map(([key, eachValue]) => ({ key, eachKey: stringValue(key), eachValue }));
  }
  if (value.marks === 0 && isSequence(value) && (value.kind !== "set" || isWhollyKnown(value))) {
    return value.items.map((item, key) => ({
      key,
      eachKey: value.kind === "set" ? item : numberValue(key),
      eachValue: item,
    }));
  }
  return fail(
    "Invalid for_each argument",
    "An import takes a known collection that is not sensitive.",
    forEach.range,
  );
}

async function keyAt(walk: Walk, iteration: Iteration, expression?: Expression): Promise<InstanceKey> {
  if (expression === undefined) return undefined;
  const key = await plainValue(walk, iteration, expression, "address key");
  if (key.kind === "string") return key.value;
  if (key.kind === "number" && isIntegral(key.value)) return numToJs(key.value);
  return fail("Invalid import address key", "A key must be a string or a whole number.", expression.range);
}

async function requestAt(walk: Walk, block: Import, iteration: Iteration): Promise<ImportRequest> {
  const { to, range } = block;
  const module = await Promise.all(
    to.module.map(async ({ name, key }) => ({ name, key: await keyAt(walk, iteration, key) })),
  );
  const address: InstanceAddress = {
    module,
    mode: "managed",
    type: to.type,
    name: to.name,
    key: await keyAt(walk, iteration, to.key),
  };
  if (block.identity) {
    return {
      address,
      range,
      by: { identity: await plainValue(walk, iteration, block.identity, "identity") },
    };
  }
  const id = block.id &&
    converted(await plainValue(walk, iteration, block.id, "id"), STRING, "Invalid import id", block.id.range);
  if (id?.kind !== "string" || id.value === "") fail("Invalid import id", "The id must not be empty.", range);
  return { address, range, by: { id: id.value } };
}

/** Finds the mistakes in an `import` block that do not depend on variables or on the state. */
export async function validateImport(walk: Walk, block: Import): Promise<void> {
  const { id, identity } = block;
  for (const iteration of await iterationsOf(walk, block)) {
    if (identity) await plainValue(walk, iteration, identity, "identity");
    if (id) converted(await plainValue(walk, iteration, id, "id"), STRING, "Invalid import id", id.range);
  }
}

/** Evaluates an `import` block into the plan's requests. */
export async function requestImports(planning: Planning, block: Import): Promise<void> {
  for (const iteration of await iterationsOf(planning.walk, block)) {
    const request = await requestAt(planning.walk, block, iteration);
    const name = formatInstance(request.address);
    if (planning.imports.has(name)) {
      fail("Duplicate import", `${name} is imported twice. Remove one.`, block.range);
    }
    planning.imports.set(name, request);
  }
}

function typedRequest(handle: Handle, { by, range }: ImportRequest): ImportRequest["by"] {
  if ("id" in by) return by;
  const attributes = [...handle.schema.identity?.block.attributes ?? []];
  if (attributes.length === 0) {
    fail("Invalid import identity", `${handle.address.type} has no identity. Use id.`, range);
  }
  const optional = new Set(attributes.filter(([, attribute]) => !attribute.required).map(([name]) => name));
  const type = objectType(attributes.map(([name, attribute]) => [name, attribute.type] as const), optional);
  return { identity: converted(by.identity, type, "Invalid import identity", range) };
}

/** Fetches an existing object that is not yet in the state. */
export async function importObject(walk: Walk, handle: Handle, request: ImportRequest): Promise<Prior> {
  const { type } = handle.address;
  const { by } = request;
  const step = { ...stepOf(handle, "import"), label: "id" in by ? { key: "id", value: by.id } : undefined };
  const found = await reported(walk, step, async () => {
    const reply = await ask(walk, handle, (provider) => provider.import(type, typedRequest(handle, request)));
    const [only, other] = reply.objects.filter((object) => object.type === type);
    if (only !== undefined && other === undefined) return only;
    return failAbout(
      handle,
      "Import failed",
      `The provider gave ${only ? "several objects" : "no object"} for ${handle.name}.`,
    );
  });
  const object = found.value.kind === "null" ? found : await readObject(walk, handle, found, []);
  if (object.value.kind === "null") {
    failAbout(
      handle,
      "Cannot import non-existent remote object",
      `The provider found nothing to import as ${handle.name}. Check the id, and the provider's account and region.`,
    );
  }
  return { ...NO_BOOKKEEPING, object };
}
