/** The addresses of modules, resources and their instances, with their text form and their order. */

/** A `count` index, a `for_each` key, or undefined for a block with neither. */
export type InstanceKey = number | string | undefined;

export interface ModuleStep {
  readonly name: string;
  readonly key?: InstanceKey;
}

/** One instance of a module. The root is the empty list. */
export type ModuleAddress = readonly ModuleStep[];

export type ResourceMode = "managed" | "data" | "ephemeral";

/** A resource in one module instance, with all of its instances. */
export interface ResourceAddress {
  readonly module: ModuleAddress;
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
}

export interface InstanceAddress extends ResourceAddress {
  readonly key?: InstanceKey;
}

const ESCAPES: Readonly<Record<string, string>> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  '"': '\\"',
  "\\": "\\\\",
  "${": "$${",
  "%{": "%%{",
};

function escape(text: string): string {
  const code = text.codePointAt(0) ?? 0;
  const digits = code.toString(16);
  return ESCAPES[text] ?? (code > 0xffff ? `\\U${digits.padStart(8, "0")}` : `\\u${digits.padStart(4, "0")}`);
}

/** A string as a quoted HCL literal. */
export function quote(text: string): string {
  return `"${text.replace(/["\\\p{C}]|(?! )\p{Z}|[$%]\{/gu, escape)}"`;
}

export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  return `[${typeof key === "number" ? key : quote(key)}]`;
}

/** For example `module.a["x"].module.b`; empty for the root. */
export function formatModule(module: ModuleAddress): string {
  return module.map((step) => `module.${step.name}${formatKey(step.key)}`).join(".");
}

/** A resource as its own module names it, for example `data.local_file.base`. */
export function formatLocalResource(resource: Omit<ResourceAddress, "module">): string {
  return `${resource.mode === "managed" ? "" : `${resource.mode}.`}${resource.type}.${resource.name}`;
}

export function formatResource(resource: ResourceAddress): string {
  const local = formatLocalResource(resource);
  return resource.module.length === 0 ? local : `${formatModule(resource.module)}.${local}`;
}

export function formatInstance(instance: InstanceAddress): string {
  return formatResource(instance) + formatKey(instance.key);
}

/** An instance's address, followed by the key of the deposed object if it is one. */
export function formatObject({ address, deposed }: { address: InstanceAddress; deposed?: string }): string {
  return formatInstance(address) + (deposed === undefined ? "" : ` (deposed object ${deposed})`);
}

/** The path of `module` blocks that leads to a module, whichever its instance. */
export function withoutKeys(module: readonly Pick<ModuleStep, "name">[]): ModuleAddress {
  return module.map(({ name }) => ({ name }));
}

/** The address, without keys, of the module that the `module` blocks named in `path` lead to. */
export function moduleAt(path: readonly string[]): ModuleAddress {
  return path.map((name) => ({ name }));
}

/**
 * The address of the block that declares a resource, without instance keys. A state stores dependencies in this
 * form.
 */
export function formatConfigResource(resource: ResourceAddress): string {
  return formatResource({ ...resource, module: withoutKeys(resource.module) });
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Orders instance keys: no key comes first, then numbers, then strings. */
export function compareKeys(a: InstanceKey, b: InstanceKey): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  const rank = (key: InstanceKey): number => key === undefined ? 0 : typeof key === "number" ? 1 : 2;
  return rank(a) - rank(b);
}

export function compareModules(a: ModuleAddress, b: ModuleAddress): number {
  if (a.length !== b.length) return a.length - b.length;
  for (const [index, step] of a.entries()) {
    const other = b[index]!;
    const order = compareText(step.name, other.name) || compareKeys(step.key, other.key);
    if (order !== 0) return order;
  }
  return 0;
}

/** The order of plans and lists: by module depth, data before managed, then by name and key. */
export function compareInstances(a: InstanceAddress, b: InstanceAddress): number {
  return compareModules(a.module, b.module) || compareText(a.mode, b.mode) || compareText(a.type, b.type) ||
    compareText(a.name, b.name) || compareKeys(a.key, b.key);
}
