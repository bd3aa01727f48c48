/** Parses the addresses that users write, as in `-target`, and matches them against instances. */
import type { InstanceAddress, InstanceKey, ModuleAddress, ModuleStep, ResourceMode } from "./resource.ts";
import { formatInstance, formatModule, withoutKeys } from "./resource.ts";

/** A module or a resource as a user names it. If the last key is left out, it stands for every instance. */
export type Target =
  | { readonly kind: "module"; readonly module: ModuleAddress }
  | ({ readonly kind: "resource" } & InstanceAddress);

/** A name with the key that follows it. */
export type AddressPart = ModuleStep;

const PART =
  /([\p{ID_Start}_][\p{ID_Continue}-]*)(?:\[\s*(?:(\d+)|"((?:[^"\\]|\\.)*)")\s*\])?(?:\.(?!$)|$)/uy;
const UNESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

function unquote(body: string): string {
  return body.replace(
    /\\u([0-9a-fA-F]{4})|\\U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|\\(.)|\$(\$\{)|%(%\{)/g,
    (_, short?: string, long?: string, single?: string, dollar?: string, percent?: string): string => {
      if (single !== undefined) return UNESCAPES[single] ?? single;
      return dollar ?? percent ?? String.fromCodePoint(parseInt(short ?? long ?? "", 16));
    },
  );
}

/** Splits `a.b[0].c["k"]` into names and keys; undefined if the text has another shape. */
export function parseParts(text: string): AddressPart[] | undefined {
  const parts: AddressPart[] = [];
  for (let at = 0; at < text.length; at = PART.lastIndex) {
    PART.lastIndex = at;
    const [, name, index, quoted] = PART.exec(text) ?? [];
    if (name === undefined) return undefined;
    const key: InstanceKey = index ? Number(index) : quoted === undefined ? undefined : unquote(quoted);
    parts.push(key === undefined ? { name } : { name, key });
  }
  return parts;
}

/** Reads parts as a module or resource address; undefined if they are neither. */
export function targetOf(parts: readonly AddressPart[]): Target | undefined {
  const module: ModuleStep[] = [];
  let at = 0;
  for (; parts[at]?.name === "module"; at += 2) {
    const step = parts[at + 1];
    if (step === undefined || parts[at]?.key !== undefined) return undefined;
    module.push(step);
  }
  if (at === parts.length) return at === 0 ? undefined : { kind: "module", module };
  const rest = parts.slice(at);
  const prefix = rest[0]?.name;
  const mode: ResourceMode = prefix === "data" || prefix === "ephemeral" ? prefix : "managed";
  const prefixed = mode !== "managed" || (prefix === "resource" && rest.length === 3);
  const [type, name, extra] = prefixed ? rest.slice(1) : rest;
  if (!type || !name || extra || rest.slice(0, -1).some((part) => part.key !== undefined)) return undefined;
  return { kind: "resource", module, mode, type: type.name, name: name.name, key: name.key };
}

export function parseTarget(text: string): Target | undefined {
  const parts = parseParts(text.trim());
  return parts && targetOf(parts);
}

export function parseInstance(text: string): InstanceAddress | undefined {
  const target = parseTarget(text);
  if (target?.kind !== "resource") return undefined;
  return { module: target.module, mode: target.mode, type: target.type, name: target.name, key: target.key };
}

/** The empty text is the root module. */
export function parseModule(text: string): ModuleAddress | undefined {
  if (text === "") return [];
  const target = parseTarget(text);
  return target?.kind === "module" ? target.module : undefined;
}

export function formatTarget(target: Target): string {
  return target.kind === "module" ? formatModule(target.module) : formatInstance(target);
}

/** `target` without any keys, which names the whole block. */
export function blockTarget(target: Target): Target {
  const module = withoutKeys(target.module);
  return target.kind === "module" ? { ...target, module } : { ...target, module, key: undefined };
}

/** Whether `target` names whole blocks, and not some of their instances. */
export function hasNoKey(target: Target): boolean {
  return target.module.every(({ key }) => key === undefined) &&
    (target.kind !== "resource" || target.key === undefined);
}

/** Whether `module` is `pattern` or lies below it. Only the last step may leave out its key to match all. */
export function moduleWithin(module: ModuleAddress, pattern: ModuleAddress): boolean {
  return pattern.every((step, index) => {
    const actual = module[index];
    return actual?.name === step.name &&
      (step.key === actual.key || (step.key === undefined && index === pattern.length - 1));
  });
}

export function targetContains(target: Target, instance: InstanceAddress): boolean {
  if (target.kind === "module") return moduleWithin(instance.module, target.module);
  return target.name === instance.name && (target.key === undefined || target.key === instance.key) &&
    target.type === instance.type && target.mode === instance.mode &&
    moduleWithin(instance.module, target.module) &&
    formatModule(target.module) === formatModule(instance.module);
}

export function anyTargetContains(targets: readonly Target[], instance: InstanceAddress): boolean {
  return targets.some((target) => targetContains(target, instance));
}

/**
 * As `targetContains`, for an address of `-exclude`. Without any key it names a block, and so that block in every
 * instance of the modules on its path.
 */
export function excludeContains(exclude: Target, instance: InstanceAddress): boolean {
  const module = hasNoKey(exclude) ? withoutKeys(instance.module) : instance.module;
  return targetContains(exclude, { ...instance, module });
}
