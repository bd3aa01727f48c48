/** Reads the formats 1 to 3, of Terraform 0.11 and before, into what Terraform and OpenTofu make of them. */
import {
  formatResource,
  legacyProvider,
  parseModule,
  parseProviderConfig,
  type ProviderConfigAddress,
} from "../addresses/mod.ts";
import { impliedValue, parseJson } from "../values/mod.ts";
import type { Fields } from "./fields.ts";
import { joinObject, type JsonMember } from "./json_text.ts";
import type { InstanceState, ResourceState, State, StoredObject, StoredOutput } from "./model.ts";

/** `[data.]TYPE.NAME[.INDEX]` */
const RESOURCE_KEY = /^(data\.)?([^.]+)\.([^.]+)(?:\.(\d{1,15}))?$/;

/**
 * Before format 3, `NAME.#` counted the elements of lists and maps alike. A map is known by a key that is no
 * number, and gets `NAME.%`. An empty collection could be either, so its count is dropped.
 */
function withMapCounts(flat: ReadonlyMap<string, string>): Map<string, string> {
  const isMap = new Map<string, boolean>();
  for (const key of flat.keys()) {
    const steps = key.split(".");
    for (const [at, step] of steps.entries()) {
      if (at === 0 || step === "#") continue;
      const name = steps.slice(0, at).join(".");
      isMap.set(name, isMap.get(name) || !/^[+-]?\d+$/.test(step));
    }
  }
  return new Map([...flat].flatMap(([key, value]): [string, string][] => {
    if (!key.endsWith(".#")) return [[key, value]];
    const name = key.slice(0, -2);
    return isMap.has(name) ? [[isMap.get(name) ? `${name}.%` : key, value]] : [];
  }));
}

function decodeAttributes(fields: Fields, version: number): Map<string, string> {
  const attributes = fields.object("attributes");
  const written = new Map(attributes?.names().map((name) => [name, attributes.string(name) ?? ""]));
  const flat = version < 3 ? withMapCounts(written) : written;
  const id = fields.string("id");
  if (id && !flat.has("id")) flat.set("id", id);
  return flat;
}

/** What `meta` holds beside the schema's version, such as timeouts, is the provider's private data. */
function decodeObjectJson(fields: Fields, version: number): StoredObject {
  const flat = decodeAttributes(fields, version);
  const meta = fields.object("meta");
  const schemaVersion = Number(JSON.parse(meta?.json("schema_version") ?? "0"));
  if (!Number.isSafeInteger(schemaVersion) || schemaVersion < 0) {
    fields.reject("meta.schema_version", "is not a whole number");
  }
  const rest = meta?.names().map((name): JsonMember => [name, meta.json(name) ?? "null"]) ?? [];
  return {
    tainted: fields.flag("tainted"),
    schemaVersion,
    attributesJson: flat.size > 0 ? "null" : "{}",
    ...flat.size > 0 && { attributesFlat: Object.fromEntries(flat) },
    sensitivePaths: [],
    ...rest.length > 0 && { privateBase64: new TextEncoder().encode(joinObject(rest)).toBase64() },
    // `depends_on` names modules and patterns, which order nothing now. The next apply stores the dependencies.
    dependencies: [],
    createBeforeDestroy: false,
  };
}

/** Terraform 0.11 wrote a whole address. Earlier ones wrote `TYPE.ALIAS`, or nothing, for the resource's module. */
function decodeProvider(fields: Fields, module: readonly string[], type: string): ProviderConfigAddress {
  const text = fields.string("provider") ?? "";
  if (text === "") return { module, provider: legacyProvider(type.split("_")[0]!) };
  const isWhole = /(?:^|\.)provider\./.test(text);
  const config = parseProviderConfig(isWhole ? text : `provider.${text}`) ??
    fields.reject("provider", "is not the address of a provider configuration");
  return isWhole ? config : { ...config, module };
}

function decodeInstance(fields: Fields, provider: ProviderConfigAddress, version: number): InstanceState {
  const primary = fields.object("primary");
  // Format 1 lists tainted objects apart. They exist and are due to be destroyed, as deposed ones are.
  const aside = [...fields.objects("deposed"), ...version === 1 ? fields.objects("tainted") : []];
  const deposed = new Map(
    aside.map((object, at) => [(at + 1).toString(16).padStart(8, "0"), decodeObjectJson(object, version)]),
  );
  return { ...primary && { current: decodeObjectJson(primary, version) }, deposed, provider };
}

function addResources(
  resources: Fields,
  path: readonly string[],
  version: number,
  into: Map<string, ResourceState>,
): void {
  const module = parseModule(path.map((name) => `module.${name}`).join(".")) ??
    resources.reject("*", "are in a module whose path is not valid");
  for (const key of resources.names()) {
    const [, data, type, name, index] = RESOURCE_KEY.exec(key) ?? [];
    if (!type || !name) return resources.reject(key, "is not the address of a resource");
    const fields = resources.object(key) ?? resources.reject(key, "is null");
    const instance = decodeInstance(fields, decodeProvider(fields, path, type), version);
    if (!instance.current && instance.deposed.size === 0) continue;
    const address = { module, mode: data ? "data" : "managed", type, name } as const;
    const resource = into.get(formatResource(address)) ?? { address, instances: new Map() };
    into.set(formatResource(address), resource);
    const instanceKey = index === undefined ? undefined : Number(index);
    if (resource.instances.has(instanceKey)) resources.reject(key, "repeats an instance");
    resource.instances.set(instanceKey, instance);
  }
}

/**
 * Format 1 has only string outputs. Formats 2 and 3 name a type, which is ignored since the value implies a
 * more exact one.
 */
function decodeOutput(outputs: Fields, name: string, version: number): StoredOutput {
  if (version === 1) return { value: impliedValue(outputs.string(name) ?? ""), sensitive: false };
  const fields = outputs.object(name) ?? outputs.reject(name, "is null");
  const value = impliedValue(parseJson(fields.json("value") ?? "null"));
  return { value, sensitive: fields.flag("sensitive") };
}

/** `fields` is the top level, whose `version` has been read. */
export function decodeOldState(fields: Fields, version: number): State {
  const resources = new Map<string, ResourceState>();
  const outputs = new Map<string, StoredOutput>();
  // The record of a folder's backend, .terraform/terraform.tfstate, has the same version and is no state.
  if (!fields.has("modules")) fields.reject("modules", "is missing");
  for (const module of fields.objects("modules")) {
    const [root, ...path] = module.strings("path");
    if (root !== "root") module.reject("path", 'does not begin with "root"');
    const [written, own] = [module.object("resources"), module.object("outputs")];
    if (written) addResources(written, path, version, resources);
    if (!own || path.length > 0) continue;
    for (const name of own.names()) outputs.set(name, decodeOutput(own, name, version));
  }
  const lineage = fields.string("lineage") ?? "";
  return { lineage, serial: fields.count("serial"), resources, outputs, checkResults: [] };
}
