/** Changes the configuration under test to what one run needs. */
import { formatConfigResource, formatLocalResource, moduleAt } from "../../addresses/mod.ts";
import { type Config, type Module, type ProviderBlock, providerKey, walkConfig } from "../../config/mod.ts";
import type { RunBlock, TestFile, TestProvider } from "../../config/testing/mod.ts";
import { type Body, type BodyContent, type Expression, traversalsOf } from "../../hcl/mod.ts";
import type { Scope } from "../../lang/mod.ts";
import { importTargetId } from "../../runtime/mod.ts";
import { nullValue, numberValue, objectValue, tupleValue, type Value } from "../../values/mod.ts";
import { nameIn } from "./run_values.ts";

/** The name of the local value that stands for an ephemeral output, which a state must not store. */
export function ephemeralOutputName(name: string): string {
  return `output ${name}`;
}

/**
 * Makes an expression of the test file independent of the module that evaluates it. It binds `var` and `run` as
 * `[for var in [VALUE] : EXPRESSION][0]` does.
 */
function bound(expression: Expression, scope: Scope): Expression {
  const { range } = expression;
  const literal = (value: Value): Expression => ({ kind: "literal", value, range });
  return ["var", "run"].reduce((inner, root): Expression => {
    const used = traversalsOf(expression).filter((traversal) => traversal.root === root);
    if (used.length === 0) return inner;
    const values = objectValue(new Map(used.map((each) => [nameIn(each), scope.resolve(each).value])));
    const collection = literal(tupleValue([values]));
    const source: Expression = {
      kind: "for",
      valueName: root,
      collection,
      value: inner,
      grouped: false,
      range,
    };
    return { kind: "index", source, key: literal(numberValue(0)), range };
  }, expression);
}

function boundBody(body: Body, scope: Scope): Body {
  const attributesOf = (attributes: BodyContent["attributes"]): BodyContent["attributes"] =>
    new Map(
      [...attributes].map(([name, each]) => [name, { ...each, expression: bound(each.expression, scope) }]),
    );
  const contentOf = ({ attributes, blocks }: BodyContent): BodyContent => ({
    attributes: attributesOf(attributes),
    blocks: blocks.map((block) => ({ ...block, body: boundBody(block.body, scope) })),
  });
  return {
    range: body.range,
    content: (schema) => contentOf(body.content(schema)),
    partialContent(schema): ReturnType<Body["partialContent"]> {
      const content = body.partialContent(schema);
      return { ...contentOf(content), rest: boundBody(content.rest, scope) };
    },
    justAttributes: () => attributesOf(body.justAttributes()),
  };
}

/** The blocks of the test file that a run passes to its module, under the names that they have there. */
function passedProviders({ providers }: TestFile, run: RunBlock): TestProvider[] {
  return run.providers?.map(({ inChild: { localName, alias }, inParent }) => (
    { ...providers.get(providerKey(inParent))!, localName, alias }
  )) ?? [...providers.values()];
}

function knowsAlias({ providerBlocks, requiredProviders }: Module, passed: TestProvider): boolean {
  return passed.alias === undefined || providerBlocks.has(providerKey(passed)) ||
    (requiredProviders.get(passed.localName)?.configurationAliases.includes(passed.alias) ?? false);
}

/** The providers of the test file that the configuration uses, each as a block of its root module. */
export function testProviderBlocks(
  config: Config,
  file: TestFile,
  run: RunBlock,
  scope: Scope,
): Map<ProviderBlock, TestProvider> {
  const requirements = [...walkConfig(config)].map(({ module }) => module.requiredProviders);
  const blocks = new Map<ProviderBlock, TestProvider>();
  for (const passed of passedProviders(file, run)) {
    const { localName, alias, forEach, body, range } = passed;
    const provider = requirements.find((each) => each.has(localName))?.get(localName)?.provider;
    if (provider === undefined || !knowsAlias(config.module, passed)) continue;
    const parts = { forEach: forEach && bound(forEach, scope), body: boundBody(body, scope) };
    blocks.set({ localName, alias, provider, ...parts, proxy: false, range }, passed);
  }
  return blocks;
}

function mapModules(config: Config, change: (config: Config) => Module, parent?: Config): Config {
  const children = new Map<string, Config>();
  const copy = { ...config, module: change(config), parent, children };
  for (const [name, child] of config.children) children.set(name, mapModules(child, change, copy));
  return copy;
}

/** Moves the value of each ephemeral output to a local value. The output stays for its preconditions. */
function withoutEphemeralOutputs(module: Module): Module {
  const [outputs, locals] = [new Map(module.outputs), new Map(module.locals)];
  for (const output of module.outputs.values().filter(({ ephemeral }) => ephemeral)) {
    const { expression, range } = output;
    const name = ephemeralOutputName(output.name);
    locals.set(name, { name, expression, range });
    outputs.set(output.name, {
      ...output,
      ephemeral: false,
      expression: { kind: "literal", value: nullValue(), range },
    });
  }
  return { ...module, outputs, locals };
}

/** The configuration as a run plans it, with `blocks` in place of its own providers of those names. */
export function configUnderTest(root: Config, blocks: Iterable<ProviderBlock>): Config {
  const providerBlocks = new Map(root.module.providerBlocks);
  for (const block of blocks) providerBlocks.set(providerKey(block), block);
  const module = { ...withoutEphemeralOutputs(root.module), providerBlocks };
  return mapModules(root, (config) => config === root ? module : config.module);
}

/** As in Terraform, a teardown ignores `prevent_destroy`. It still protects what a test has only imported. */
export function withoutProtection(root: Config): Config {
  const imported = new Set(
    [...walkConfig(root)].flatMap((config) =>
      config.module.imports.map((each) => importTargetId(config, each))
    ),
  );
  return mapModules(root, ({ module, path }) => {
    const resources = [...module.resources.values()].map((resource) => {
      const id = formatConfigResource({ ...resource, module: moduleAt(path) });
      return [
        formatLocalResource(resource),
        imported.has(id) ? resource : { ...resource, preventDestroy: false },
      ] as const;
    });
    return { ...module, resources: new Map(resources) };
  });
}
