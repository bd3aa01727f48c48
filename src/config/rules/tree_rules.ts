/** Checks that need more than one module: the arguments of calls, and `removed` and `import` blocks. */
import { formatLocalResource, formatTarget } from "../../addresses/mod.ts";
import { type Diagnostic, error, formatRange, textOf, warning } from "../../diagnostics/mod.ts";
import type { Config, Import } from "../model.ts";
import { providerKey } from "../blocks/references.ts";
import { isLocalSource } from "../loading/module_source.ts";
import { descend } from "../tree.ts";

export function silencesDeprecations(config: Config | undefined): boolean {
  return config !== undefined &&
    (config.call?.ignoreNestedDeprecations || silencesDeprecations(config.parent));
}

/** Marks a warning as one about a deprecation that concerns the module of `config`. */
export function deprecationIn(config: Config, diagnostic: Diagnostic): Diagnostic {
  const isLocal = ({ call, parent }: Config): boolean =>
    !call || !parent || (isLocalSource(call.source) && isLocal(parent));
  return { ...diagnostic, deprecation: isLocal(config) ? "local" : "downloaded" };
}

/** Checks the arguments of the call that leads to a module against that module's variables. */
export function checkInputs(config: Config, into: Diagnostic[]): void {
  const { module, call, parent } = config;
  if (call === undefined) return;
  for (const [name, { range }] of call.inputs) {
    const variable = module.variables.get(name);

    if (variable === undefined) {
      const detail =
        `The module in ${module.dir} has no variable "${name}". Remove the argument or correct its name.`;
      into.push(error("Unsupported argument", detail, range));
    } else if (variable.deprecated !== undefined && !silencesDeprecations(parent)) {
      // The snippet of a sensitive argument could show a secret.
      const shown = variable.sensitive ? call.range : range;
      into.push(
        deprecationIn(config, warning(`The variable "${name}" is deprecated`, variable.deprecated, shown)),
      );
    }
  }
  for (const variable of module.variables.values()) {
    if (variable.default !== undefined || call.inputs.has(variable.name)) continue;
    const detail = `The module's variable "${variable.name}" has no default. Set it in this block.`;
    into.push(error("Missing required argument", detail, call.range));
  }
}

/** Checks that what `removed` blocks name is really gone from the configuration. */
export function checkRemoved(config: Config, into: Diagnostic[]): void {
  for (const { from, range } of config.module.removed) {
    const owner = descend(config, from.module.map(({ name }) => name));
    const declared = from.kind === "module"
      ? owner?.call
      : owner?.module.resources.get(formatLocalResource(from));
    if (declared === undefined) continue;
    const detail = `${formatTarget(from)} is declared at ${
      formatRange(declared.range)
    }. Delete one of the two blocks.`;
    into.push(error(`The removed ${from.kind} still exists`, detail, range));
  }
}

/** The address that an import names, if all of its keys are written out. */
function constantImportTarget({ to }: Import): string | undefined {
  const steps = [...to.module, { name: `${to.type}.${to.name}`, key: to.key }];
  if (steps.some(({ key }) => key !== undefined && key.kind !== "literal")) return undefined;
  return steps.map(({ name, key }) => key ? `${name}[${textOf(key.range)}]` : name).join(".");
}

/** Reports the duplicate imports that can be seen without evaluating anything. A plan finds the rest. */
export function checkDuplicateImports({ module }: Config, into: Diagnostic[]): void {
  const seen = new Map<string, Import>();
  for (const block of module.imports) {
    const target = block.forEach === undefined ? constantImportTarget(block) : undefined;
    if (target === undefined) continue;
    const first = seen.get(target);
    if (first === undefined) seen.set(target, block);
    else {
      const detail = `The block at ${formatRange(first.range)} imports to the same address. Remove one.`;
      into.push(error("Duplicate import", detail, block.range));
    }
  }
}

/** An import uses the provider of its resource, so its own `provider` may only repeat that. */
export function checkImportProviders(config: Config, into: Diagnostic[]): void {
  for (const { to, providerReference: reference } of config.module.imports) {
    if (reference === undefined) continue;
    const owner = descend(config, to.module.map(({ name }) => name));
    const resource = owner?.module.resources.get(formatLocalResource({ ...to, mode: "managed" }));
    if (
      !resource || (owner === config && providerKey(resource.providerReference) === providerKey(reference))
    ) continue;
    const detail = `The resource at ${
      formatRange(resource.range)
    } decides the provider. Remove this argument.`;
    into.push(error("Invalid provider in an import block", detail, reference.range));
  }
}
