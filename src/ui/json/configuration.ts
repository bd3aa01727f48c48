/** The JSON of a configuration as it is written, before any evaluation. */
import type { Config, ModuleCall, Output, Resource, Variable } from "../../config/mod.ts";
import type { Traversal } from "../../hcl/mod.ts";
import type { ConfigWithSchemas } from "../../operations/mod.ts";
import { PROVISIONERS } from "../../provisioners/mod.ts";
import type { Schemas } from "../../runtime/mod.ts";
import { type Json, type JsonObject, typeToJson, valueToJson } from "../../values/mod.ts";
import { bodyJson, expressionJson, referenceTexts } from "./expressions.ts";
import { providerConfigKey, providerConfigsJson } from "./provider_configs.ts";
import { byName, objectOf, present, unlessEmpty } from "./value.ts";

/** What a document includes. */
interface Detail {
  /** Absent for a module that is shown alone. Its document has no expressions and no schema versions. */
  readonly schemas?: Schemas;
  /** Whether to add what only OpenTofu writes: ephemeral things, and more about each variable. */
  readonly asOpenTofu: boolean;
}

function named<T>(blocks: ReadonlyMap<string, T>, render: (block: T) => Json): JsonObject | undefined {
  return unlessEmpty(objectOf(byName(blocks).map(([name, block]) => [name, render(block)])));
}

function dependsOnJson(traversals: readonly Traversal[]): Json | undefined {
  return unlessEmpty(traversals.flatMap((traversal) => referenceTexts(traversal).slice(0, 1)));
}

function repetitionJson({ repetition }: Pick<Resource, "repetition">, { schemas }: Detail): JsonObject {
  if (repetition === undefined || repetition.kind === "enabled" || !schemas) return {};
  return present({ [`${repetition.kind}_expression`]: unlessEmpty(expressionJson(repetition.expression)) });
}

function resourceJson(address: string, resource: Resource, config: Config, detail: Detail): Json {
  const { mode, type, name } = resource;
  const { schemas } = detail;
  const schema = schemas?.(resource.provider, mode, type);
  return present({
    address,
    mode,
    type,
    name,
    provider_config_key: providerConfigKey(config, resource.providerReference),
    provisioners: unlessEmpty(
      resource.provisioners.map(({ type, body }) =>
        present({ type, expressions: schemas && bodyJson(body, PROVISIONERS[type].schema) })
      ),
    ),
    expressions: bodyJson(resource.body, schema?.extension?.with ?? schema?.block),
    schema_version: schemas && (schema?.version ?? 0),
    ...repetitionJson(resource, detail),
    depends_on: dependsOnJson(resource.dependsOn),
  });
}

function outputJson(output: Output, { schemas, asOpenTofu }: Detail): Json {
  return present({
    sensitive: output.sensitive || undefined,
    ephemeral: asOpenTofu && output.ephemeral || undefined,
    expression: schemas && expressionJson(output.expression),
    depends_on: dependsOnJson(output.dependsOn),
    description: output.description || undefined,
    deprecated: output.deprecated,
  });
}

function variableJson(variable: Variable, { asOpenTofu }: Detail): Json {
  const type = variable.constraint?.type;
  return present({
    default: variable.default && valueToJson(variable.default),
    description: variable.description || undefined,
    sensitive: variable.sensitive || undefined,
    deprecated: variable.deprecated,
    ...asOpenTofu && {
      type: type === undefined || type.kind === "dynamic" ? undefined : typeToJson(type),
      required: variable.default === undefined || undefined,
      ephemeral: variable.ephemeral || undefined,
    },
  });
}

function callJson(call: ModuleCall, child: Config | undefined, detail: Detail): Json {
  return present({
    source: call.source,
    expressions: detail.schemas && named(call.inputs, expressionJson),
    ...repetitionJson(call, detail),
    module: child && moduleJson(child, detail),
    version_constraint: call.version,
    depends_on: dependsOnJson(call.dependsOn),
  });
}

function moduleJson(config: Config, detail: Detail): JsonObject {
  const { module, children } = config;
  const resources = ["managed", "data", ...detail.asOpenTofu ? ["ephemeral"] : []].flatMap((mode) =>
    byName(module.resources).filter(([, resource]) => resource.mode === mode)
  );
  return present({
    outputs: named(module.outputs, (output) => outputJson(output, detail)),
    resources: unlessEmpty(resources.map(([address, each]) => resourceJson(address, each, config, detail))),
    module_calls: named(module.calls, (call) => callJson(call, children.get(call.name), detail)),
    variables: named(module.variables, (variable) => variableJson(variable, detail)),
  });
}

function documentJson(
  shown: Pick<ConfigWithSchemas, "config" | "providerBlock">,
  detail: Detail,
): JsonObject {
  return present({
    provider_config: unlessEmpty(providerConfigsJson(shown)),
    root_module: moduleJson(shown.config, detail),
  });
}

/** The `configuration` of a plan, as Terraform writes it. */
export function configurationJson(shown: ConfigWithSchemas): JsonObject {
  return documentJson(shown, { schemas: shown.schemas, asOpenTofu: false });
}

/** The document of `show -config`, which only OpenTofu has. */
export function wholeConfigurationJson(shown: ConfigWithSchemas): JsonObject {
  return documentJson(shown, { schemas: shown.schemas, asOpenTofu: true });
}

/** The document of `show -module`, which only OpenTofu has. */
export function singleModuleJson(config: Config): JsonObject {
  return documentJson({ config, providerBlock: () => undefined }, { asOpenTofu: true });
}
