import { formatInstance, formatModule } from "../../addresses/mod.ts";
import { LANGUAGE_VERSION } from "../../config/mod.ts";
import type { ShownPlan } from "../../operations/mod.ts";
import { hasChanges, type OutputChange, type Plan, type ResourceChange } from "../../plan/mod.ts";
import { relevantAttributes } from "../../plan/relevance/mod.ts";
import type { Schemas } from "../../runtime/mod.ts";
import { isEmptyState, type State } from "../../state/mod.ts";
import {
  DYNAMIC,
  isJsonObject,
  isWhollyKnown,
  type Json,
  type JsonObject,
  SENSITIVE,
  typeToJson,
  type Value,
  valueToJson,
} from "../../values/mod.ts";
import { checksJson } from "./checks.ts";
import { configurationJson } from "./configuration.ts";
import { instanceHead, moduleTree } from "./module_tree.ts";
import { inHashOrder } from "./path_order.ts";
import { stateJson } from "./state.ts";
import {
  byName,
  knownJson,
  objectOf,
  pathJson,
  present,
  sensitiveMirror,
  unknownMirror,
  unlessEmpty,
} from "./value.ts";

const FORMAT_VERSION = "1.2";

/** A data source that was read while planning is part of the prior state, and no change. */
function isListed({ address, action }: ResourceChange): boolean {
  return address.mode === "managed" || (address.mode === "data" && action === "read");
}

function identityJson(identity: Value | undefined): Json | undefined {
  return identity && (knownJson(identity) ?? undefined);
}

/** For a replacement that the provider or the user asks for, Terraform gives the identity of the old object. */
function plannedIdentity({ reason, beforeIdentity, afterIdentity }: ResourceChange): Json | undefined {
  const keepsOld = reason?.startsWith("replace_") && reason !== "replace_because_tainted";
  return identityJson(keepsOld ? beforeIdentity ?? afterIdentity : afterIdentity);
}

function changeJson(change: ResourceChange): JsonObject {
  const { address, previousAddress, before, after, importing } = change;
  return present({
    address: formatInstance(address),
    previous_address: previousAddress && formatInstance(previousAddress),
    module_address: formatModule(address.module) || undefined,
    ...instanceHead(address, change.provider),
    deposed: change.deposed,
    change: present({
      actions: change.action.split("-then-"),
      before: knownJson(before),
      after: knownJson(after),
      after_unknown: isWhollyKnown(after) ? {} : unknownMirror(after),
      before_sensitive: sensitiveMirror(before),
      after_sensitive: sensitiveMirror(after),
      replace_paths: unlessEmpty(inHashOrder(change.replacePaths).map(pathJson)),
      importing: importing && present({ id: importing.id, identity: identityJson(importing.identity) }),
      generated_config: change.generatedConfig,
      before_identity: identityJson(change.beforeIdentity),
      after_identity: plannedIdentity(change),
    }),
    action_reason: change.reason,
  });
}

function outputChangeJson({ action, before, after }: OutputChange): Json {
  const sensitive = ((before.marks | after.marks) & SENSITIVE) !== 0;
  return present({
    actions: [action],
    before: knownJson(before),
    after: knownJson(after),
    after_unknown: isWhollyKnown(after) ? false : unknownMirror(after),
    before_sensitive: sensitive,
    after_sensitive: sensitive,
  });
}

function plannedResource(change: ResourceChange, schemas: Schemas): JsonObject {
  const { address, provider, after } = change;
  const schema = schemas(provider.provider, address.mode, address.type);
  const identity = plannedIdentity(change);
  const values = knownJson(after);
  return present({
    ...instanceHead(address, provider),
    schema_version: schema?.version ?? 0,
    values: isJsonObject(values) ? unlessEmpty(values) : undefined,
    sensitive_values: sensitiveMirror(after),
    identity_schema_version: identity && schema?.identity?.version,
    identity,
  });
}

function plannedOutput({ action, before, after }: OutputChange): Json {
  const sensitive = ((before.marks | after.marks) & SENSITIVE) !== 0;
  if (!isWhollyKnown(after)) return { sensitive };
  return {
    sensitive,
    type: typeToJson(after.kind === "null" && action === "no-op" ? DYNAMIC : after.type),
    value: valueToJson(after),
  };
}

function plannedValues({ plan, schemas }: ShownPlan): JsonObject {
  const outputs = plan.outputs.filter(({ action }) => action !== "delete");
  const staying = plan.changes.filter((change) =>
    isListed(change) && change.action !== "delete" && change.deposed === undefined
  );
  // Terraform and OpenTofu order these by their text, in which [10] comes before [2].
  const ordered = byName(staying.map((change) => [formatInstance(change.address), change] as const));
  return present({
    outputs: unlessEmpty(objectOf(outputs.map((output) => [output.name, plannedOutput(output)]))),
    root_module: moduleTree(
      ordered.map(([, change]) => [change.address.module, plannedResource(change, schemas)]),
    ),
  });
}

/**
 * In the JSON plans of Terraform and OpenTofu, the prior state has no checks, and already holds the planned
 * outputs that are known.
 */
function priorState({ priorState, outputs: changes }: Plan): State {
  const outputs = new Map(priorState.outputs);
  for (const { name, action, after } of changes) {
    if (action === "delete" || !isWhollyKnown(after)) continue;
    if (after.kind === "null") outputs.delete(name);
    else outputs.set(name, { value: after, sensitive: (after.marks & SENSITIVE) !== 0 });
  }
  return { ...priorState, outputs, checkResults: [] };
}

/**
 * Returns the variables as they were given, before type conversion. An ephemeral variable shows its default,
 * if it has one.
 */
function variablesJson({ plan, config }: ShownPlan): JsonObject {
  return objectOf(
    byName(config.module.variables).map(([name, variable]) => {
      const value = plan.variables.get(name) ?? variable.default;
      return [name, value && { value: valueToJson(value) }];
    }),
  );
}

/**
 * A plan in the JSON format of Terraform and OpenTofu. It includes the sensitive values, and says which they
 * are.
 */
export function planJson(shown: ShownPlan): JsonObject {
  const { plan, schemas } = shown;
  const prior = priorState(plan);
  return present({
    format_version: FORMAT_VERSION,
    terraform_version: LANGUAGE_VERSION,
    variables: unlessEmpty(variablesJson(shown)),
    planned_values: plannedValues(shown),
    resource_drift: unlessEmpty(plan.drift.map(changeJson)),
    resource_changes: unlessEmpty(plan.changes.filter(isListed).map(changeJson)),
    output_changes: unlessEmpty(objectOf(plan.outputs.map((each) => [each.name, outputChangeJson(each)]))),
    prior_state: isEmptyState(prior) ? undefined : stateJson(prior, schemas),
    configuration: configurationJson(shown),
    relevant_attributes: unlessEmpty(
      relevantAttributes(shown).map(({ resource, path }) => ({ resource, attribute: pathJson(path) })),
    ),
    checks: checksJson(plan.checks),
    timestamp: plan.timestamp,
    applyable: hasChanges(plan),
    complete: plan.targets.length + plan.excludes.length === 0,
    // A plan that failed is never saved.
    errored: false,
  });
}
