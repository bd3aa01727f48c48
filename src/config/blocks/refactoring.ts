/** Reads `moved`, `removed` and `import` blocks. */
import { type InstanceKey, type Target, targetOf } from "../../addresses/mod.ts";
import { collect, type Diagnostic, error, fail, warning } from "../../diagnostics/mod.ts";
import type { Block, BodySchema, Expression } from "../../hcl/mod.ts";
import { isIntegral, numToJs } from "../../values/mod.ts";
import { onlyBlock, readBody } from "./bodies.ts";
import { boolArgument } from "./constants.ts";
import type { Import, MovedBlock, RemovedBlock } from "../model.ts";
import { readProvisioners } from "./provisioner.ts";
import { literalText, nameParts, providerReference } from "./references.ts";

const MOVED_SCHEMA: BodySchema = { attributes: ["from", "to"], required: ["from", "to"] };
const REMOVED_SCHEMA: BodySchema = {
  attributes: ["from"],
  required: ["from"],
  blocks: { lifecycle: [], connection: [], provisioner: ["type"] },
};
const IMPORT_SCHEMA: BodySchema = {
  attributes: ["to", "id", "identity", "for_each", "provider"],
  required: ["to"],
};

function literalKey(key: Expression): InstanceKey {
  if (key.kind === "literal" && key.value.kind === "number" && isIntegral(key.value.value)) {
    return numToJs(key.value.value);
  }
  return literalText(key) ??
    fail("Invalid address", "A key here must be a whole number or a string, written out.", key.range);
}

function readTarget(expression: Expression | undefined, into: Diagnostic[]): Target | undefined {
  return expression && collect(into, () => {
    const parts = nameParts(expression)?.map(({ name, key }) =>
      key ? { name, key: literalKey(key) } : { name }
    );
    const detail =
      "Name a resource or a module without quotes, such as terraform_data.web or module.network.";
    return (parts && targetOf(parts)) ?? fail("Invalid address", detail, expression.range);
  });
}

export function readMoved({ body, range }: Block, into: Diagnostic[]): MovedBlock | undefined {
  const { attributes } = readBody(body, MOVED_SCHEMA, into);
  const from = readTarget(attributes.get("from")?.expression, into);
  const to = readTarget(attributes.get("to")?.expression, into);
  if (from === undefined || to === undefined) return undefined;
  if (from.kind === to.kind) return { from, to, range };
  into.push(error("Invalid moved block", "Make from and to both resources, or both modules.", range));
  return undefined;
}

export function readRemoved({ body, range }: Block, into: Diagnostic[]): RemovedBlock | undefined {
  const refuse = (detail: string): number => into.push(error("Invalid removed block", detail, range));
  const content = readBody(body, REMOVED_SCHEMA, into);
  const lifecycle = onlyBlock(content, "lifecycle", into);
  const settings = lifecycle && readBody(lifecycle.body, { attributes: ["destroy"] }, into);
  if (!settings?.attributes.has("destroy")) {
    const detail =
      "Terraform destroys the objects in this case and OpenTofu forgets them. holdfast forgets them, " +
      "since that can be undone. Add lifecycle { destroy = true } or lifecycle { destroy = false }.";
    into.push(warning("The removed block does not say whether to destroy", detail, range));
  }
  const destroy = (settings && boolArgument(settings, "destroy", into)) ?? false;
  const provisioners = readProvisioners(content, into);
  if (provisioners.some(({ when }) => when !== "destroy")) refuse("Give each provisioner when = destroy.");
  const from = readTarget(content.attributes.get("from")?.expression, into);
  if (from === undefined) return undefined;
  if ([...from.module, ...from.kind === "resource" ? [from] : []].some(({ key }) => key !== undefined)) {
    refuse("It applies to all instances of a resource or module. Leave the keys out of from.");
  }
  if (from.kind === "resource" && from.mode !== "managed") {
    refuse("Only managed resources and modules need one. Delete this block.");
  }
  if (from.kind === "module" && provisioners.length > 0) {
    refuse("Provisioners belong to resources. Write a removed block for the resource inside the module.");
  }
  return { from, destroy, provisioners, range };
}

function readImportTarget(expression: Expression): Import["to"] {
  const parts = nameParts(expression) ?? [];
  // `targetOf` takes only constant keys, so each key expression is replaced by its index in `parts` and looked up
  // again afterwards.
  const target = targetOf(parts.map(({ name, key }, index) => ({ name, key: key && index })));
  if (target?.kind !== "resource" || target.mode !== "managed") {
    const detail = "Name a managed resource without quotes, such as terraform_data.web[each.key].";
    fail("Invalid import address", detail, expression.range);
  }
  const keyAt = (index: InstanceKey): Expression | undefined =>
    typeof index === "number" ? parts[index]?.key : undefined;
  const module = target.module.map(({ name, key }) => ({ name, key: keyAt(key) }));
  return { module, type: target.type, name: target.name, key: keyAt(target.key) };
}

export function readImport({ body, range }: Block, into: Diagnostic[]): Import | undefined {
  const { attributes } = readBody(body, IMPORT_SCHEMA, into);
  const [target, id, identity, forEach, provider] = IMPORT_SCHEMA.attributes!.map((name) =>
    attributes.get(name)?.expression
  );
  if ((id === undefined) === (identity === undefined)) {
    into.push(error("Invalid import block", "Set exactly one of id and identity.", range));
  }
  const to = target && collect(into, () => readImportTarget(target));
  return to &&
    { to, id, identity, forEach, providerReference: provider && providerReference(provider, into), range };
}
