import { formatInstance } from "../addresses/mod.ts";
import type { Import } from "../config/mod.ts";
import { fail, warning } from "../diagnostics/mod.ts";
import {
  ask,
  converted,
  failAbout,
  type ImportRequest,
  importRequests,
  type ModuleInstance,
  NO_METADATA,
  readObject,
  reported,
  type ResourceHandle,
  stepOf,
  type Walk,
  warn,
} from "../runtime/mod.ts";
import { objectType } from "../values/mod.ts";
import type { Planning } from "./planning.ts";
import type { PriorObject } from "./refresh.ts";

/** Evaluates an `import` block into the plan's requests. */
export async function requestImports(
  planning: Planning,
  module: ModuleInstance,
  block: Import,
): Promise<void> {
  for await (const request of importRequests(planning.walk, module, block)) {
    const name = formatInstance(request.address);
    if (planning.imports.has(name)) {
      fail("Duplicate import", `${name} is imported twice. Remove one.`, block.range);
    }
    planning.imports.set(name, request);
  }
}

function typedRequest(handle: ResourceHandle, { by, range }: ImportRequest): ImportRequest["by"] {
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
export async function importObject(
  walk: Walk,
  handle: ResourceHandle,
  request: ImportRequest,
): Promise<PriorObject> {
  const { type } = handle.address;
  const { by } = request;
  const step = { ...stepOf(handle, "import"), label: "id" in by ? { key: "id", value: by.id } : undefined };
  const found = await reported(walk, step, async () => {
    const reply = await ask(walk, handle, (provider) => provider.import(type, typedRequest(handle, request)));
    const [only, other] = reply.objects.filter((object) => object.type === type);
    const leftOut = new Set(reply.objects.map((object) => object.type).filter((each) => each !== type));
    if (only !== undefined && other === undefined) {
      if (leftOut.size > 0) {
        const detail =
          `With ${handle.name}, the provider also offered objects of ${[...leftOut].join(", ")}. ` +
          "Import each one that you want to manage by itself.";
        warn(walk, warning("Other objects were not imported", detail, handle.source?.range));
      }
      return only;
    }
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
  return { ...NO_METADATA, object };
}
