/** Plans and states as flat facts, which are equal if two tools did the same. */

/** JSON text by subject, such as `plan terraform_data.a actions`. */
export type Facts = Map<string, string>;

type Fields = Record<string, unknown>;

interface JsonChange extends Fields {
  address: string;
  deposed?: string;
  change: Fields;
}

interface JsonPlan {
  resource_changes?: JsonChange[];
  resource_drift?: JsonChange[];
  output_changes?: Record<string, Fields>;
}

interface StateInstance extends Fields {
  index_key?: string | number;
  deposed?: string;
  attributes: Fields;
  dependencies?: string[];
  sensitive_attributes?: unknown[];
}

interface StateFile {
  outputs?: Record<string, Fields>;
  resources?: {
    module?: string;
    mode: string;
    type: string;
    name: string;
    provider: string;
    instances: StateInstance[];
  }[];
  check_results?: { config_addr: string; object_kind: string; status: string; objects?: Fields[] }[];
}

/** With sorted keys, and without the number that a null_data_source draws at each read. */
function canonical(value: unknown): string {
  return JSON.stringify(value ?? null, (key, item) => {
    if (key === "random" && typeof item === "string") return "(drawn)";
    if (item === null || typeof item !== "object" || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => a < b ? -1 : 1));
  });
}

const unordered = (items?: unknown) =>
  (items as unknown[] | undefined ?? []).map(canonical).sort().map((item) => JSON.parse(item));

export function objectsOf(
  state: string | undefined,
): (StateInstance & { address: string; provider: string })[] {
  const { resources = [] }: StateFile = JSON.parse(state || "{}");
  return resources.flatMap(({ module, mode, type, name, provider, instances }) =>
    instances.map((instance) => {
      const key = instance.index_key === undefined ? "" : `[${JSON.stringify(instance.index_key)}]`;
      const address = [module, mode === "data" && "data", type, name].filter(Boolean).join(".") + key;
      return { ...instance, address, provider: provider.replace(/registry\.[a-z.]+/, "") };
    })
  );
}

/** The resource block of an instance's address, or of a node of OpenTofu's graph. */
export const blockOf = (node: string) => node.replace(/\[[^\]]*\]| .*/g, "");

export function planFacts(json: string): Facts {
  const plan: JsonPlan = JSON.parse(json);
  const facts: Facts = new Map();
  const add = (subject: string, fields: Fields) => {
    for (const [name, value] of Object.entries(fields)) facts.set(`${subject} ${name}`, canonical(value));
  };
  for (const [list, changes] of [["plan", plan.resource_changes], ["drift", plan.resource_drift]] as const) {
    for (const { address, deposed, previous_address, action_reason, change } of changes ?? []) {
      const fields = {
        ...change,
        previous_address,
        action_reason,
        replace_paths: unordered(change.replace_paths),
      };
      add(`${list} ${address}${deposed ? ` (${deposed})` : ""}`, fields);
    }
  }
  for (const [name, change] of Object.entries(plan.output_changes ?? {})) add(`plan output.${name}`, change);
  return facts;
}

/** Each id that `before` lacks is replaced by the address that it was made for, wherever it has been copied to. */
export function stateFacts(
  state: string | undefined,
  before: string | undefined,
  configuration: string,
): Facts {
  let text = state || "{}";
  for (const { address, attributes: { id } } of objectsOf(state)) {
    if (typeof id !== "string" || id.length < 12 || id.startsWith("imported") || before?.includes(id)) {
      continue;
    }
    text = text.replaceAll(id, `(new ${address.replaceAll('"', "")})`);
  }
  const facts: Facts = new Map();
  // The peers list a dependency on a whole module's resources even as they destroy them. It orders nothing.
  const blocksIn = (json?: string) => new Set(objectsOf(json).map(({ address }) => blockOf(address)));
  const kept = blocksIn(state);
  const isDeclared = (block: string) => configuration.includes(`" "${block.split(".").at(-1)}" {`);
  const gone = new Set([...blocksIn(before)].filter((block) => !kept.has(block) || !isDeclared(block)));
  // The module of such a resource may have moved in the same plan.
  const nameOf = (block: string) => block.split(".").at(-1);
  const removed = new Set([...gone].filter((block) => !isDeclared(block)).map(nameOf));
  const isGone = (block: string) =>
    gone.has(block) || (block.startsWith("module.") && removed.has(nameOf(block)));
  for (const object of objectsOf(text)) {
    const subject = `state ${object.address}${object.deposed ? ` (deposed ${object.attributes.id})` : ""}`;
    const { attributes, status, provider, schema_version, create_before_destroy } = object;
    const fields = {
      ...{ attributes, status, provider, schema_version, create_before_destroy },
      dependencies: unordered(object.dependencies?.filter((block) => !isGone(block))),
      sensitive_attributes: unordered(object.sensitive_attributes),
    };
    for (const [name, value] of Object.entries(fields)) facts.set(`${subject} ${name}`, canonical(value));
  }
  const { outputs = {}, check_results }: StateFile = JSON.parse(text);
  for (const [name, output] of Object.entries(outputs)) facts.set(`state output.${name}`, canonical(output));
  for (const result of check_results ?? []) {
    facts.set(`check ${result.config_addr}`, canonical({ ...result, objects: unordered(result.objects) }));
  }
  return facts;
}
