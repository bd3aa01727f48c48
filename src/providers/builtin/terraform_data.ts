/** The resource `terraform_data`. */
import { error, messageOf } from "../../diagnostics/mod.ts";
import {
  type AttributeSchema,
  DYNAMIC,
  identical,
  impliedType,
  isMapping,
  mapType,
  nullValue,
  objectType,
  objectValue,
  parseJson,
  STRING,
  stringValue,
  unknownValue,
  unmarkDeep,
  type Value,
  valueFromJson,
} from "../../values/mod.ts";
import { mapParts, partOf } from "../contract/nesting.ts";
import type { MoveRequest, ObjectReply, PlanReply, RawObject, ResourceSchema } from "../provider.ts";

export const DATA_SCHEMA: ResourceSchema = {
  version: 0,
  block: {
    attributes: new Map<string, AttributeSchema>([
      ["id", { type: STRING, computed: true }],
      ["input", { type: DYNAMIC, optional: true }],
      ["output", { type: DYNAMIC, computed: true }],
      ["triggers_replace", { type: DYNAMIC, optional: true }],
    ]),
    blocks: new Map(),
  },
  // The identity is used only for imports. Terraform and OpenTofu store none with these objects.
  identity: {
    version: 0,
    block: { attributes: new Map([["id", { type: STRING, required: true }]]), blocks: new Map() },
  },
};

export function planData(prior: Value, proposed: Value): PlanReply {
  const input = partOf(proposed, "input");
  const replaced = prior.kind !== "null" && proposed.kind !== "null" &&
    !identical(partOf(prior, "triggers_replace"), partOf(proposed, "triggers_replace"));
  let value = proposed;
  if (prior.kind === "null" || replaced) {
    const output = input.kind === "null" ? input : unknownValue(input.type);
    value = withAttributes(proposed, { id: unknownValue(STRING, { notNull: true }), output });
  } else if (!identical(partOf(prior, "input"), input)) {
    value = withAttributes(proposed, { output: unknownValue(input.type) });
  }
  return {
    diagnostics: [],
    planned: { value },
    requiresReplace: replaced ? [[{ kind: "attribute", name: "triggers_replace" }]] : [],
    legacy: false,
  };
}

export function applyData(planned: Value): Value {
  return mapParts(planned, (part, name) => {
    if (part.kind !== "unknown") return part;
    return name === "id" ? stringValue(crypto.randomUUID()) : partOf(planned, "input");
  });
}

export function upgradeData(stored: RawObject): ObjectReply {
  if (stored.schemaVersion > DATA_SCHEMA.version) {
    return refuse(
      "Resource written by a newer version",
      `This terraform_data has schema version ${stored.schemaVersion}, and holdfast knows only version 0. ` +
        "Upgrade holdfast.",
    );
  }
  return reading(
    "terraform_data",
    () => valueFromJson(parseJson(stored.attributesJson), impliedType(DATA_SCHEMA.block)),
  );
}

export function importData(by: { readonly id: string } | { readonly identity: Value }): Value {
  return withoutInput("id" in by ? stringValue(by.id) : partOf(unmarkDeep(by.identity), "id"), nullValue());
}

export function moveData({ sourceProvider, sourceType, source }: MoveRequest): ObjectReply {
  if (sourceType !== "null_resource" || !sourceProvider.endsWith("/hashicorp/null")) {
    return refuse(
      "Cannot move this resource to terraform_data",
      `Only a null_resource of hashicorp/null can become a terraform_data, not a ${sourceType} of ` +
        `${sourceProvider}. Remove the moved block.`,
    );
  }
  return reading(sourceType, () => {
    const type = objectType({ id: STRING, triggers: mapType(STRING) });
    const old = valueFromJson(parseJson(source.attributesJson), type);
    const triggers = partOf(old, "triggers");
    // The map becomes an object, because that is what the same braces give in `triggers_replace`.
    return withoutInput(partOf(old, "id"), isMapping(triggers) ? objectValue(triggers.entries) : nullValue());
  });
}

function withAttributes(object: Value, changes: Record<string, Value>): Value {
  return mapParts(object, (part, name) => changes[name] ?? part);
}

function withoutInput(id: Value, triggers: Value): Value {
  return objectValue({ id, input: nullValue(), output: nullValue(), triggers_replace: triggers });
}

function reading(type: string, read: () => Value): ObjectReply {
  try {
    return { diagnostics: [], object: { value: read() } };
  } catch (thrown) {
    return refuse(
      "Cannot read a stored resource",
      `The attributes in the state are not those of a ${type}: ${messageOf(thrown)}. ` +
        "Repair the state, or restore its backup.",
    );
  }
}

function refuse(summary: string, detail: string): ObjectReply {
  return { diagnostics: [error(summary, detail)], object: { value: nullValue() } };
}
