/** Reads `terraform` blocks. */
import { collect, type Diagnostic, error, warning } from "../../diagnostics/mod.ts";
import {
  asKeyword,
  type Attribute,
  type Block,
  type Body,
  type BodyContent,
  type BodySchema,
} from "../../hcl/mod.ts";
import { blocksOf, duplicate, onlyBlock, readBody } from "./bodies.ts";
import { constantString, constantValue, isSetToNull } from "./constants.ts";
import { isOverrideFile } from "../loading/files.ts";
import { checkRequiredVersion } from "../rules/language_version.ts";
import type { BackendBlock } from "../model.ts";
import { checkLocalName } from "./required_providers.ts";
import { unsupported } from "./unsupported.ts";

const SCHEMA: BodySchema = {
  attributes: ["required_version", "experiments", "language"],
  blocks: {
    required_providers: [],
    provider_meta: ["provider"],
    backend: ["type"],
    cloud: [],
    state_store: ["type"],
    encryption: [],
  },
};

/** What the `terraform` blocks of a module say, with overrides applied. */
export interface TerraformSettings {
  readonly requiredProviders: readonly Attribute[];
  readonly providerMeta: ReadonlyMap<string, Body>;
  readonly backend?: BackendBlock;
  readonly encryption: readonly Block[];
}

function inOverride({ range }: Attribute | Block): boolean {
  return isOverrideFile(range.file.name);
}

/** Checks only `required_version`, so that it works on a module whose other content is too new to read. */
export function checkRequiredVersions(files: readonly Body[]): Diagnostic[] {
  const blocks = files.flatMap((body) =>
    collect([], () => body.partialContent({ blocks: { terraform: [] } }).blocks) ?? []
  );
  const written = blocks.flatMap(({ body }) =>
    collect(
      [],
      () => body.partialContent({ attributes: ["required_version"] }).attributes.get("required_version"),
    ) ??
      []
  );
  const lastOverride = written.findLast(inOverride)?.range.file;
  const diagnostics: Diagnostic[] = [];
  for (const attribute of written.filter(({ range }) => !lastOverride || range.file === lastOverride)) {
    const text = isSetToNull(attribute) ? undefined : constantString(attribute, diagnostics);
    const verdict = text === undefined ? undefined : checkRequiredVersion(text, attribute.expression.range);
    if (verdict) diagnostics.push(verdict);
  }
  return diagnostics;
}

function checkEdition({ attributes }: BodyContent, into: Diagnostic[]): void {
  const experiments = attributes.get("experiments");
  if (experiments) into.push(unsupported("experiments", experiments.range));
  const language = attributes.get("language");
  if (language && asKeyword(language.expression) !== "TF2021") {
    into.push(
      error("Unsupported language edition", "The only edition is TF2021. Remove this.", language.range),
    );
  }
}

function withoutEffect({ type, range }: Block): Diagnostic {
  return warning(`This ${type} block has no effect`, "Only the root module's counts.", range);
}

/** A backend, `cloud` and `state_store` exclude each other, and one in an override file replaces any other. */
function readBackend(
  blocks: readonly Block[],
  isRoot: boolean,
  into: Diagnostic[],
): BackendBlock | undefined {
  const stores = blocks.filter(({ type }) => ["backend", "cloud", "state_store"].includes(type));
  const [first, ...others] = stores.filter((block) => !inOverride(block));
  for (const { range } of others) {
    into.push(duplicate("backend configuration", first!.range, range, "A state has one home. Remove one."));
  }
  const store = stores.findLast(inOverride) ?? first;
  if (store === undefined) return undefined;
  const { type, labels: [label = ""], body, range } = store;
  if (!isRoot) {
    into.push(withoutEffect(store));
  } else if (type === "cloud" || type === "state_store") into.push(unsupported(type, range));
  else return { type: label, body, range };
  return undefined;
}

/** Finds the `encryption` blocks in the root module's `terraform` blocks. Only overrides may follow the first. */
export function readEncryptionBlocks(blocks: readonly Block[], into: Diagnostic[]): Block[] {
  const schema = { blocks: { encryption: [] } };
  const found = blocks.flatMap(({ body }) => collect(into, () => body.partialContent(schema).blocks) ?? []);
  onlyBlock(
    { attributes: new Map(), blocks: found.filter((block) => !inOverride(block)) },
    "encryption",
    into,
  );
  return found;
}

/** Reads only what the root module's `terraform` blocks say about where the state is kept. */
export function readStoreSettings(blocks: readonly Block[], into: Diagnostic[]): BackendBlock | undefined {
  const schema = { blocks: { backend: ["type"], cloud: [], state_store: ["type"] } };
  const stores = blocks.flatMap(({ body }) => collect(into, () => body.partialContent(schema).blocks) ?? []);
  return readBackend(stores, true, into);
}

/** Reads a module's `terraform` blocks. The caller lists the blocks of override files last. */
export function readSettings(
  blocks: readonly Block[],
  isRoot: boolean,
  into: Diagnostic[],
): TerraformSettings {
  const contents = blocks.map((block) => readBody(block.body, SCHEMA, into));
  for (const content of contents) checkEdition(content, into);
  const all: BodyContent = { attributes: new Map(), blocks: contents.flatMap((content) => content.blocks) };
  if (!isRoot) into.push(...all.blocks.filter(({ type }) => type === "encryption").map(withoutEffect));

  onlyBlock({ ...all, blocks: all.blocks.filter((block) => !inOverride(block)) }, "required_providers", into);
  const entries = new Map(
    blocksOf(all, "required_providers").flatMap((
      { body },
    ) => [...collect(into, () => body.justAttributes()) ?? []]),
  );

  const providerMeta = new Map<string, Body>();
  for (const block of blocksOf(all, "provider_meta")) {
    const { labels: [name = ""], body, range } = block;
    checkLocalName(name, range, into);
    // Nested blocks need the provider's schema, and are checked when the body is decoded for a call.
    for (const { expression } of collect([], () => body.justAttributes())?.values() ?? []) {
      collect(into, () => constantValue(expression));
    }
    const first = providerMeta.get(name);
    if (first && !inOverride(block)) {
      into.push(duplicate("provider_meta block", first.range, range, "Merge the two."));
    }
    providerMeta.set(name, body);
  }
  return {
    requiredProviders: [...entries.values()],
    providerMeta,
    backend: readBackend(all.blocks, isRoot, into),
    encryption: isRoot ? readEncryptionBlocks(blocks, into) : [],
  };
}
