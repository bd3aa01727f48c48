/** Reads `encryption` blocks and TF_ENCRYPTION, and merges them. Arguments are left to be evaluated later. */
import { constantValue, duplicate, onlyBlock, overrideBody } from "../config/mod.ts";
import { type Diagnostic, error, type SourceRange, throwIfErrors } from "../diagnostics/mod.ts";
import {
  asTemplate,
  asTraversal,
  type Attribute,
  type Block,
  type Body,
  type BodyContent,
  isIdentifier,
  parseFile,
  parseJsonFile,
  type Traversal,
} from "../hcl/mod.ts";
import { BOOL, convert, STRING, type Type, type Value } from "../values/mod.ts";

/** A `key_provider` or `method` block. */
export interface NamedBlock {
  /** Such as `key_provider.pbkdf2.main`. */
  readonly address: string;
  readonly type: string;
  readonly body: Body;
  readonly range: SourceRange;
  /** A key provider's `encrypted_metadata_alias`. */
  readonly alias?: string;
}

/** A block that says how one kind of data is encrypted, such as `state`, or the `fallback` in one. */
export interface EncryptionTarget {
  readonly method?: { readonly address: string; readonly range: SourceRange };
  readonly fallback?: EncryptionTarget;
  readonly enforced: boolean;
  readonly range: SourceRange;
}

export interface EncryptionSettings {
  /** Key providers and methods, by address. */
  readonly blocks: ReadonlyMap<string, NamedBlock>;
  /** By the names `state`, `plan`, `default`, and `remote_state_data_source "NAME"`. */
  readonly targets: ReadonlyMap<string, EncryptionTarget>;
}

const ALIAS = "encrypted_metadata_alias";
const TOP_LEVEL = {
  blocks: {
    key_provider: ["type", "name"],
    method: ["type", "name"],
    state: [],
    plan: [],
    remote_state_data_sources: [],
  },
};

export function remoteTargetName(source: string): string {
  return `remote_state_data_source "${source}"`;
}

/** The address of the key provider or method that a reference begins with. */
export function addressOf({ root, steps }: Traversal): string | undefined {
  const names = steps.slice(0, 2).flatMap((step) =>
    step.kind === "attribute" ? step.name : step.key.kind === "string" ? step.key.value : []
  );
  return names.length === 2 ? [root, ...names].join(".") : undefined;
}

function constant(attribute: Attribute | undefined, type: Type, into: Diagnostic[]): Value | undefined {
  if (!attribute) return undefined;
  const value = constantValue(attribute.expression);
  try {
    return convert(value, type);
  } catch {
    into.push(
      error("Invalid encryption setting", `"${attribute.name}" must be a ${type.kind}.`, attribute.range),
    );
  }
}

function readNamed({ type: kind, labels, body, range }: Block, into: Diagnostic[]): NamedBlock {
  const named = { address: [kind, ...labels].join("."), type: labels[0]!, body, range };
  if (!labels.every(isIdentifier)) {
    into.push(error(`Invalid ${kind} name`, "Use letters, digits, underscores and hyphens.", range));
  }
  if (kind === "method") return named;
  const { attributes, rest } = body.partialContent({ attributes: [ALIAS] });
  const alias = constant(attributes.get(ALIAS), STRING, into);
  return { ...named, body: rest, alias: alias?.kind === "string" && alias.value || undefined };
}

function readMethodReference(
  { expression, range }: Attribute,
  into: Diagnostic[],
): EncryptionTarget["method"] {
  // JSON may have the reference by itself, or in an interpolation.
  const written = expression.kind === "jsonString" && expression.text.startsWith("${")
    ? asTemplate(expression)
    : expression;
  const traversal = asTraversal(written.kind === "group" ? written.inner : written);
  const address = traversal?.root === "method" && traversal.steps.length === 2 && addressOf(traversal);
  if (address) return { address, range };
  into.push(error("Invalid encryption method", "Refer to a method block, as method.TYPE.NAME.", range));
}

function readTarget({ type, body, range }: Block, into: Diagnostic[]): EncryptionTarget {
  const attributes = type === "state" || type === "plan" ? ["method", "enforced"] : ["method"];
  const content = body.content({ attributes, blocks: { fallback: [] } });
  const [method, fallback] = [content.attributes.get("method"), onlyBlock(content, "fallback", into)];
  const enforced = constant(content.attributes.get("enforced"), BOOL, into);
  return {
    method: method && readMethodReference(method, into),
    fallback: fallback && readTarget(fallback, into),
    enforced: enforced?.kind === "bool" && enforced.value,
    range,
  };
}

function targetBlocks(content: BodyContent, into: Diagnostic[]): Block[] {
  const remote = onlyBlock(content, "remote_state_data_sources", into)?.body
    .content({ blocks: { default: [], remote_state_data_source: ["name"] } });
  return [
    ...content.blocks.filter(({ type }) => type === "state" || type === "plan"),
    ...remote?.blocks ?? [],
  ];
}

function readLayer(body: Body, into: Diagnostic[]): EncryptionSettings {
  const content = body.content(TOP_LEVEL);
  const [blocks, targets] = [new Map<string, NamedBlock>(), new Map<string, EncryptionTarget>()];
  const add = <T extends { readonly range: SourceRange }>(
    map: Map<string, T>,
    name: string,
    item: T,
  ): void => {
    const first = map.get(name);
    if (first) into.push(duplicate(name, first.range, item.range, "Remove or rename one."));
    map.set(name, item);
  };
  for (const block of content.blocks.filter(({ labels }) => labels.length === 2)) {
    const named = readNamed(block, into);
    add(blocks, named.address, named);
  }
  for (const block of targetBlocks(content, into)) {
    const [source] = block.labels;
    add(targets, source === undefined ? block.type : remoteTargetName(source), readTarget(block, into));
  }
  return { blocks, targets };
}

function mergeMaps<T>(
  base: ReadonlyMap<string, T>,
  override: ReadonlyMap<string, T>,
  merge: (base: T, override: T) => T,
): Map<string, T> {
  const merged = new Map(base);
  for (const [name, item] of override) merged.set(name, base.has(name) ? merge(base.get(name)!, item) : item);
  return merged;
}

/** An override replaces single arguments. It cannot turn `enforced` off. */
function mergeLayers(base: EncryptionSettings, override: EncryptionSettings): EncryptionSettings {
  return {
    blocks: mergeMaps(base.blocks, override.blocks, (a, b) => ({
      ...a,
      body: overrideBody(a.body, b.body),
      alias: b.alias ?? a.alias,
    })),
    targets: mergeMaps(base.targets, override.targets, (a, b) => ({
      method: b.method ?? a.method,
      fallback: b.fallback ?? a.fallback,
      enforced: a.enforced || b.enforced,
      range: a.range,
    })),
  };
}

/** `blocks` are those of the root module, overrides last. `variable` is the text of TF_ENCRYPTION. */
export function readEncryptionSettings(blocks: readonly Block[], variable: string = ""): EncryptionSettings {
  const file = { name: "TF_ENCRYPTION", text: variable };
  const last = variable.trimStart().startsWith("{") ? parseJsonFile(file) : parseFile(file);
  const problems: Diagnostic[] = [];
  const layers = [...blocks.map(({ body }) => body), last].map((body) => readLayer(body, problems));
  throwIfErrors(problems);
  return layers.reduce(mergeLayers);
}
